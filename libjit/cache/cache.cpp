#include <kjit/cache.h>

#include <algorithm>

#include "base/text.h"
#include "cache/bundle.h"
#include "cache/cache_data.h"
#include "cache/location.h"
#include "core/architecture.h"
#include "os/folders.h"

namespace kjit {

using namespace cache;

namespace {

/// Those that processes left when they were killed.
void remove_dead_locks(const std::string& dir) {
  for (const std::string& path : os::entries_starting(dir + "/locks", "")) {
    try {
      if (os::LockedFile lock(path); lock.try_lock()) lock.remove();
    } catch (const os::SystemError&) {
      continue;  // Another user's.
    }
  }
}

bool matches_all(const EntryFilter& filter) {
  return (filter.key_prefix + filter.target + filter.entry).empty() && !filter.older_than;
}

Target stored_target(const std::string& name) {
  if (name == any_target().str()) return any_target();
  return name == device_build_target().str() ? device_build_target() : Target::parse(name);
}

}  // namespace

Cache::Cache(const Config& config) : data_(std::make_unique<Data>()) {
  data_->patience =
      std::min<std::chrono::milliseconds>(config.wait_timeout, std::chrono::seconds(30));
  Database& database = data_->database.emplace(config, [](LogLevel, const std::string&) {});
  data_->path = database.configured_dir();
  data_->attempt([&] { data_->path = database.dir(); });
}

Cache Cache::open(const std::string& path) {
  if (os::is_dir(path)) {
    if (os::entries_starting(path, "cache-v").empty()) {
      throw CacheError(concat(in_quotes(path), " holds no kjit cache"));
    }
    Config config = Config::from_environment();
    config.cache_dir = path;
    return Cache(config);
  }
  auto data = std::make_unique<Data>();
  data->path = path;
  data->bundle.emplace(open_bundle(path));
  return Cache(std::move(data));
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
    details = {
        .binary = to_binary(*entry, code, data_->bundle ? Origin::bundle : Origin::disk,
                            stored_target(entry->target),
                            replay(*entry, [&](Digest digest) { return store.blob(digest); })),
        .created = to_time(entry->created),
        .compile_time = std::chrono::microseconds(entry->compile_microseconds)};
    for (const auto& [root, path, content] : all) {
      details->dependencies.push_back({name_of(root), path, content});
    }
  });
  return std::move(details).value();
}

CacheUsage Cache::purge(const EntryFilter& filter, bool dry_run) {
  data_->writable();
  CacheUsage removed;
  if (!dry_run && matches_all(filter)) {
    // Each commit fills its gaps with pages from the file's end, which here would be wasted work.
    data_->write([&](Store& store) { removed = store.remove_all(); });
    remove_all_sources(path());
  } else {
    // A page to a transaction: engines that are storing wait for one page at most.
    data_->for_each_page(filter, [&](const std::vector<EntrySummary>& page) {
      for (const EntrySummary& entry : page) tally(removed, entry);
      if (dry_run) return;
      data_->write([&](Store& store) {
        for (const EntrySummary& entry : page) store.remove(entry.key, entry.id);
      });
      for (const EntrySummary& entry : page) remove_sources(path(), entry.key);
    });
  }
  if (dry_run) return removed;
  data_->give_space_back();
  remove_dead_locks(path());
  return removed;
}

CacheUsage Cache::shrink(std::uint64_t max_bytes, bool dry_run) {
  struct Undo {};
  CacheUsage removed;
  bool is_over = true;
  const auto remove_page = [&](Store& store) {
    const std::vector<EntrySummary> page = store.oldest(entries_per_page);
    is_over = !page.empty();
    for (const EntrySummary& entry : page) {
      is_over = store.used_bytes() > max_bytes;
      if (!is_over) break;
      store.remove(entry.key, entry.id);
      if (!dry_run) remove_sources(path(), entry.key);
      tally(removed, entry);
    }
  };
  if (!dry_run) {
    while (is_over) data_->write(remove_page);
    data_->give_space_back();
    return removed;
  }
  // Entries share blobs, so only removing them tells how much they free.
  try {
    data_->write([&](Store& store) {
      while (is_over) remove_page(store);
      throw Undo{};
    });
  } catch (const Undo&) {
  }
  return removed;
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
