#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "insight/interface/insight.h"
#include "output.h"
#include "prometheus.h"

namespace kcache {
namespace {

/// Null before the first request.
Json hit_rate(const kjit::Stats& stats) {
  double hits = 0;
  double misses = 0;
  for (const auto& [name, count] : stats.items()) {
    if (name.ends_with("_hits")) hits += static_cast<double>(count);
    if (name.starts_with("misses_")) misses += static_cast<double>(count);
  }
  return hits + misses > 0 ? Json(hits / (hits + misses)) : Json();
}

class Statistics final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("--prometheus", &prometheus_, "Print them for a node exporter's text file");
    arguments.add("-z,--zero", &zero_, "First zero the counters, and each entry's hits");
  }

  int run() override {
    if (prometheus_ && json) throw UsageError("--prometheus can't go with --json");
    const kjit::Config config = kjit::Config::from_environment();
    kjit::Cache cache(config);
    if (zero_) kjit::insight::zero_counts(cache);
    if (prometheus_) {
      std::cout << as_prometheus(cache, config);
      return 0;
    }
    const kjit::CacheUsage usage = cache.usage();
    const kjit::Stats stats = cache.stats();
    const Json remote = describe_remote(config);
    if (json) {
      Json result{{"path", cache.path()},        {"entries", usage.entries},
                  {"bytes", usage.bytes},        {"max_bytes", config.max_cache_size},
                  {"hit_rate", hit_rate(stats)}, {"remote", remote}};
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
    if (const Json rate = hit_rate(stats); !rate.is_null()) {
      table.add({"hit rate", Json(std::floor(1000 * rate.get<double>()) / 10).dump() + '%'});
    }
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

  bool prometheus_ = false;
  bool zero_ = false;
};

}  // namespace

std::unique_ptr<Command> make_stats() { return std::make_unique<Statistics>(); }

}  // namespace kcache
