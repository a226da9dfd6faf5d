#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "output.h"

namespace kcache {
namespace {

class Statistics final : public Command {
  void declare(Arguments&) override {}

  int run() override {
    const kjit::Config config = kjit::Config::from_environment();
    const kjit::Cache cache(config);
    const kjit::CacheUsage usage = cache.usage();
    const kjit::Stats stats = cache.stats();
    if (json) {
      Json result{{"path", cache.path()},
                  {"entries", usage.entries},
                  {"bytes", usage.bytes},
                  {"max_bytes", config.max_cache_size}};
      for (const auto& [name, value] : stats.items()) result[std::string(name)] = value;
      print(result);
      return 0;
    }

    const auto time = [](std::uint64_t count) {
      return format_duration(std::chrono::microseconds(count));
    };
    Table table;
    table.add({"cache", cache.path()});
    table.add({"entries", std::to_string(usage.entries)});
    table.add({"size", format_size(usage.bytes) + " of " + format_size(config.max_cache_size)});
    add_total(
        table, "hits",
        {{"memory", stats.memory_hits}, {"bundle", stats.bundle_hits}, {"disk", stats.disk_hits}});
    add_total(table, "misses",
              {{"new kernel", stats.misses_new},
               {"changed header", stats.misses_header},
               {"other compiler", stats.misses_compiler},
               {"evicted", stats.misses_evicted},
               {"damaged", stats.misses_damaged},
               {"forced", stats.misses_forced}});
    table.add({"compiles", std::to_string(stats.compiles)});
    table.add({"device builds", std::to_string(stats.device_builds)});
    table.add({"failures", std::to_string(stats.failures)});
    table.add({"evictions", std::to_string(stats.evictions)});
    table.add({"time compiling", time(stats.compile_microseconds)});
    table.add({"time saved", time(stats.saved_microseconds)});
    return 0;
  }

  static void add_total(Table& table, const char* name,
                        const std::vector<std::pair<std::string, std::uint64_t>>& parts) {
    std::uint64_t total = 0;
    for (const auto& part : parts) total += part.second;
    table.add({name, std::to_string(total)});
    for (const auto& [label, count] : parts) table.add({"  " + label, std::to_string(count)});
  }
};

}  // namespace

std::unique_ptr<Command> make_stats() { return std::make_unique<Statistics>(); }

}  // namespace kcache
