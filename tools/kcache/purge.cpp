#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Purge final : public Command {
  void declare(Arguments& arguments) override {
    arguments.flag("--all", all_, "Every entry");
    which_.declare(arguments);
    arguments.option("--max-size", max_size_,
                     "The least recently used, until the cache fits this, such as 1G");
    arguments.flag("-n,--dry-run", dry_run_, "Only say what would go");
  }

  int run() override {
    if (int{all_} + int{!which_.is_empty()} + int{!max_size_.empty()} != 1) {
      throw UsageError(
          "purge needs one of: --all; --max-size; or any of --key, --target, --entry and "
          "--older-than");
    }
    const kjit::EntryFilter filter = which_.filter();
    const std::uint64_t max_bytes =
        max_size_.empty() ? 0 : parsed("--max-size", max_size_, kjit::parse_size);
    kjit::Cache cache;
    const kjit::CacheUsage removed =
        max_size_.empty() ? cache.purge(filter, dry_run_) : cache.shrink(max_bytes, dry_run_);
    if (json) {
      print({{"removed", removed.entries}, {"bytes", removed.bytes}, {"dry_run", dry_run_}});
    } else {
      std::cout << (dry_run_ ? "would remove " : "removed ")
                << format_count(removed.entries, "entry", "entries") << " with "
                << format_size(removed.bytes) << " of code\n";
    }
    return 0;
  }

  FilterArguments which_;
  std::string max_size_;
  bool all_ = false;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_purge() { return std::make_unique<Purge>(); }

}  // namespace kcache
