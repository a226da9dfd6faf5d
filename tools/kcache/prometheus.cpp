#include "prometheus.h"

#include <nlohmann/json.hpp>

#include "output.h"

namespace kcache {
namespace {

/// Its strings are JSON's, but with only the escapes for a backslash, a quote and a new line.
std::string label_value(const std::string& text) {
  std::string value = "\"";
  for (const char c : Json::parse(to_text(text)).get<std::string>()) {
    if (c == '\\' || c == '"' || c == '\n') value += '\\';
    value += c == '\n' ? 'n' : c;
  }
  return value + '"';
}

class Exposition {
 public:
  explicit Exposition(const std::string& cache) : cache_label_("{cache=" + label_value(cache)) {}

  void start(const std::string& name, const char* help) {
    name_ = "kjit_" + name;
    text += "# HELP " + name_ + ' ' + help + "\n# TYPE " + name_;
    text += name.ends_with("_total") ? " counter\n" : " gauge\n";
  }

  void add(const Json& value, const std::string& label = "") {
    text += name_ + cache_label_ + (label.empty() ? "" : ",") + label + "} " + value.dump() + '\n';
  }

  void metric(const std::string& name, const char* help, const Json& value) {
    start(name, help);
    add(value);
  }

  std::string text;

 private:
  std::string cache_label_;
  std::string name_;
};

}  // namespace

std::string as_prometheus(const kjit::Cache& cache, const kjit::Config& config) {
  const kjit::CacheUsage usage = cache.usage();
  const kjit::Stats stats = cache.stats();
  const auto seconds = [](std::uint64_t count) { return static_cast<double>(count) / 1e6; };
  Exposition out(cache.path());
  out.metric("entries", "Entries in the local cache.", usage.entries);
  out.metric("size_bytes", "Its size.", usage.bytes);
  out.metric("max_size_bytes", "Its size cap.", config.max_cache_size);

  out.start("hits_total", "Hits, by tier.");
  for (const auto& [name, count] : stats.items()) {
    if (!name.ends_with("_hits")) continue;
    out.add(count, "tier=" + label_value(std::string(name.substr(0, name.find('_')))));
  }
  out.start("misses_total", "Misses, by cause.");
  for (const auto& [name, count] : stats.items()) {
    if (!name.starts_with("misses_")) continue;
    out.add(count, "cause=" + label_value(std::string(name.substr(name.find('_') + 1))));
  }
  out.metric("compiles_total", "Requests that were built.", stats.compiles);
  out.metric("failures_total", "Requests that a compiler rejected or died on.", stats.failures);
  out.metric("device_builds_total", "An OpenCL driver's builds.", stats.device_builds);
  out.metric("workers_started_total", "Worker processes that were started.", stats.workers_started);
  out.metric("evictions_total", "Entries that were evicted.", stats.evictions);
  out.metric("remote_uploads_total", "Entries sent to the remote tier.", stats.remote_uploads);
  out.metric("remote_refused_total", "Its replies that were not trusted.", stats.remote_refused);
  out.metric("remote_faults_total", "Times that it failed.", stats.remote_faults);
  out.metric("compile_seconds_total", "Time spent compiling.", seconds(stats.compile_microseconds));
  out.metric("saved_seconds_total", "Time that hits saved.", seconds(stats.saved_microseconds));
  return out.text;
}

}  // namespace kcache
