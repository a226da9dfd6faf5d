#include <kjit/cache.h>

#include <algorithm>

#include "base/text.h"
#include "cache/bundle.h"
#include "cache/cache_data.h"
#include "cache/replay.h"
#include "core/architecture.h"
#include "core/binary_data.h"
#include "os/environment.h"
#include "os/home.h"

namespace kjit {

using namespace cache;

Cache::Cache(const Config& config) : data_(std::make_unique<Data>()) {
  data_->config = config;
  data_->patience =
      std::min<std::chrono::milliseconds>(config.wait_timeout, std::chrono::seconds(30));
  Database& database = data_->database.emplace(config, [](LogLevel, const std::string&) {});
  data_->path = database.configured_dir();
  data_->attempt([&] { data_->path = database.dir(); });
}

std::unique_ptr<Cache::Data> Cache::Data::of_bundle(const std::string& path, const Config& config) {
  auto data = std::make_unique<Data>();
  data->path = path;
  data->bundle.emplace(open_bundle(path, required_signers(config)));
  if (is_exposed(path) && !config.trust_shared_cache && !config.require_signed_bundles) {
    Log(config).warn(exposure_warning(path));
  }
  return data;
}

Cache Cache::open(const std::string& path) {
  const std::string place = os::expand_home(path);
  if (!os::is_dir(place)) {
    // Most bundles need no settings, so a bad one is no reason to refuse them.
    const bool needs_settings =
        is_exposed(place) || !os::variable("KJIT_REQUIRE_SIGNED_BUNDLES").empty();
    return Cache(Data::of_bundle(place, needs_settings ? Config::from_environment() : Config{}));
  }
  if (os::entries_starting(place, "cache-v").empty()) {
    throw CacheError(concat(in_quotes(place), " holds no kjit cache"));
  }
  Config config = Config::from_environment();
  config.cache_dir = place;
  return Cache(config);
}

Cache::Cache(std::unique_ptr<Data> data) : data_(std::move(data)) {}
Cache::Cache(Cache&&) noexcept = default;
Cache& Cache::operator=(Cache&&) noexcept = default;
Cache::~Cache() = default;

const std::string& Cache::path() const { return data_->path; }

bool Cache::is_bundle() const { return data_->bundle.has_value(); }

CacheUsage Cache::usage() const {
  CacheUsage usage;
  data_->read([&](Store& store) { usage = store.usage(); });
  return usage;
}

Stats Cache::stats() const {
  Stats stats;
  data_->read([&](Store& store) { stats = store.counters(); });
  return stats;
}

void Cache::list(const EntryFilter& filter,
                 const std::function<void(const EntrySummary&)>& visit) const {
  data_->for_each_page(filter, [&](const auto& page) { std::ranges::for_each(page, visit); });
}

EntryDetails Cache::details(const EntrySummary& summary) const {
  std::optional<EntryDetails> details;
  data_->read([&](Store& store) {
    const auto entry = store.entry(summary.key, summary.id);
    const Bytes code = entry ? store.blob(entry->code) : nullptr;
    if (!code) throw CacheError(concat("the entry ", summary.key.str(), " is damaged or gone"));

    std::vector<Dependency> all = entry->dependencies;
    if (const Bytes list =
            entry->toolchain_dependencies ? store.blob(*entry->toolchain_dependencies) : nullptr) {
      std::ranges::move(decode<std::vector<Dependency>>(*list), std::back_inserter(all));
    }
    details = {.binary = as_binary(std::make_shared<const BinaryData>(
                   to_result(*entry, code, data_->bundle ? Origin::bundle : Origin::disk),
                   stored_target(entry->target),
                   replay(*entry, [&](Digest digest) { return store.blob(digest); }))),
               .created = to_time(entry->created),
               .compile_time = std::chrono::microseconds(entry->compile_microseconds)};
    for (const auto& [root, path, content] : all) {
      if (root != Root::twins) details->dependencies.push_back({name_of(root), path, content});
    }
  });
  return std::move(details).value();
}

Verification Cache::verify(bool repair) {
  if (repair) data_->writable();
  Verification result;
  data_->attempt([&] {
    try {
      data_->read_unexplained([&](Store& store) { result = cache::verify(store); });
    } catch (const Damaged& error) {
      result.problems.push_back(concat("database: ", error.what()));
    }
    if (!repair || result.problems.empty()) return;
    data_->database->rebuild(data_->patience, [&](Store& fresh) {
      try {
        data_->database->read(data_->patience, [&](Store& old) { salvage(old, fresh); });
      } catch (const Damaged&) {
        return;  // It can't even be opened, so there is nothing to keep.
      }
    });
  });
  return result;
}

}  // namespace kjit
