#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Purge final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("--all", &all_, "Every entry");
    which_.declare(arguments);
    arguments.add("--max-size SIZE", &max_size_,
                  "The least recently used, until the cache fits this, such as 1G");
    arguments.add("--remote", &remote_, "From the remote cache, instead of the local one");
    arguments.add("-n,--dry-run", &dry_run_, "Only say what would go");
  }

  int run() override {
    if (int{all_} + int{!which_.is_empty()} + int{!max_size_.empty()} != 1) {
      throw UsageError(
          "purge needs one of: --all; --max-size; or any of --key, --target, --entry and "
          "--older-than");
    }
    const kjit::CacheUsage removed = remote_ ? purge_remote() : purge_local();
    if (json) {
      print({{"removed", removed.entries}, {"bytes", removed.bytes}, {"dry_run", dry_run_}});
    } else {
      std::cout << (dry_run_ ? "would remove " : "removed ")
                << format_count(removed.entries, "entry", "entries") << " with "
                << format_size(removed.bytes) << " of code\n";
    }
    return 0;
  }

  kjit::CacheUsage purge_local() const {
    const kjit::EntryFilter filter = which_.filter();
    if (max_size_.empty()) return kjit::Cache().purge(filter, dry_run_);
    const std::uint64_t max_bytes = parsed("--max-size", max_size_, kjit::parse_size);
    return kjit::Cache().shrink(max_bytes, dry_run_);
  }

  kjit::CacheUsage purge_remote() const {
    if (!max_size_.empty()) {
      throw UsageError("--remote can't go with --max-size: only the store knows what is in use");
    }
    const kjit::EntryFilter filter = which_.filter();
    kjit::RemoteCache remote = open_remote();
    if (remote.url().starts_with("http") && filter.key_prefix.size() < 32) {
      warn("HTTP can't list, so only the local cache's keys are purged");
    }
    return remote.purge(filter, dry_run_);
  }

  FilterArguments which_;
  std::string max_size_;
  bool all_ = false;
  bool remote_ = false;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_purge() { return std::make_unique<Purge>(); }

}  // namespace kcache
