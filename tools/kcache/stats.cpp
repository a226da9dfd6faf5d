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
    const Json remote = describe_remote(config);
    if (json) {
      Json result{{"path", cache.path()},
                  {"entries", usage.entries},
                  {"bytes", usage.bytes},
                  {"max_bytes", config.max_cache_size},
                  {"remote", remote}};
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
    add_total(table, "hits",
              {{"memory", stats.memory_hits},
               {"bundle", stats.bundle_hits},
               {"disk", stats.disk_hits},
               {"remote", stats.remote_hits}});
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
    if (!remote.is_null()) add_remote(table, remote, stats);
    return 0;
  }

  /// A store that is down must not hide the local figures.
  static Json describe_remote(const kjit::Config& config) {
    auto remote = kjit::RemoteCache::open(config);
    if (!remote) return nullptr;
    Json result{
        {"url", remote->url()}, {"entries", nullptr}, {"bytes", nullptr}, {"fault", nullptr}};
    try {
      if (const auto usage = remote->usage()) {
        result["entries"] = usage->entries;
        result["bytes"] = usage->bytes;
      }
    } catch (const kjit::CacheError& error) {
      result["fault"] = error.what();
    }
    return result;
  }

  static void add_remote(Table& table, const Json& remote, const kjit::Stats& stats) {
    table.add({"remote", remote["url"]});
    if (!remote["fault"].is_null()) table.add({"  now", remote["fault"]});
    if (!remote["entries"].is_null()) {
      table.add({"  entries", remote["entries"].dump()});
      table.add({"  size", format_size(remote["bytes"])});
    }
    table.add({"  uploads", std::to_string(stats.remote_uploads)});
    table.add({"  refused", std::to_string(stats.remote_refused)});
    table.add({"  faults", std::to_string(stats.remote_faults)});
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
