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
    const kjit::CacheUsage added = kjit::Cache().import_bundles(paths_);
    if (json) {
      print({{"imported", added.entries}, {"bytes", added.bytes}});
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
