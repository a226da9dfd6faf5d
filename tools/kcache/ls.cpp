#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class List final : public Command {
  void declare(Arguments& arguments) override {
    cache_.declare(arguments);
    which_.declare(arguments);
  }

  int run() override {
    const kjit::EntryFilter filter = which_.filter();
    const kjit::Cache cache = cache_.open();
    json ? print_json(cache, filter) : print_table(cache, filter);
    return 0;
  }

  /// An entry at a time, so that a large cache needs little memory.
  static void print_json(const kjit::Cache& cache, const kjit::EntryFilter& filter) {
    bool is_first = true;
    cache.list(filter, [&](const kjit::EntrySummary& entry) {
      std::cout << (std::exchange(is_first, false) ? "[\n  " : ",\n  ")
                << to_text({{"key", entry.key.str()},
                            {"entry", entry.entry},
                            {"target", entry.target},
                            {"bytes", entry.bytes},
                            {"file", entry.file},
                            {"specialization", entry.specialization},
                            {"last_used", format_time(entry.last_used)}},
                           -1);
    });
    std::cout << (is_first ? "[]\n" : "\n]\n");
  }

  static void print_table(const kjit::Cache& cache, const kjit::EntryFilter& filter) {
    const auto now = std::chrono::system_clock::now();
    Table table;
    table.add({"KEY", "FILE", "ENTRY", "SPECIALIZATION", "TARGET", "SIZE", "LAST USED"});
    cache.list(filter, [&](const kjit::EntrySummary& entry) {
      table.add({entry.key.str().substr(0, 12), entry.file,
                 entry.entry.empty() ? "(all)" : entry.entry, entry.specialization, entry.target,
                 format_size(entry.bytes), format_duration(now - entry.last_used) + " ago"});
    });
  }

  CacheArgument cache_;
  FilterArguments which_;
};

}  // namespace

std::unique_ptr<Command> make_ls() { return std::make_unique<List>(); }

}  // namespace kcache
