#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Import final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("BUNDLE", &paths_, "The bundles to merge", true);
  }

  int run() override {
    kjit::Cache cache;
    const std::uint64_t evicted_before = cache.stats().evictions;
    const kjit::CacheUsage added = cache.import_bundles(paths_);
    if (json) {
      print({{"imported", added.entries},
             {"bytes", added.bytes},
             {"evicted", cache.stats().evictions - evicted_before}});
    } else {
      std::cout << "imported " << format_count(added.entries, "new entry", "new entries") << '\n';
    }
    return 0;
  }

  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> make_import() { return std::make_unique<Import>(); }

}  // namespace kcache
