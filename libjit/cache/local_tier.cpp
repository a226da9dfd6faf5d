#include "cache/local_tier.h"

#include <algorithm>

#include "os/folders.h"

namespace kjit::cache {
namespace {

using namespace std::chrono_literals;

/// Writes take milliseconds, so a lock held this long is stuck.
constexpr std::chrono::milliseconds longest_lock_wait = 5s;
constexpr std::chrono::milliseconds flush_interval = 2s;
/// A longer log would slow the next process, which reads all of it when it opens the cache.
constexpr std::uint64_t longest_log_at_exit = 256 << 10;
constexpr std::size_t most_facts_in_memory = 4096;

}  // namespace

LocalTier::LocalTier(const Config& config, const Log& log)
    : config_(config),
      log_(log),
      cap_{config.max_cache_size},
      database_(config,
                [this](LogLevel level, const std::string& message) {
                  level == LogLevel::info ? log_.info(message) : warn_once(message);
                }),
      flusher_(flush_interval, [this] {
        flush();
        return false;
      }) {}

LocalTier::~LocalTier() {
  flusher_.stop();
  if (pending_.is_empty && stats_.compiles + stats_.device_builds == 0) return;
  if (was_deleted()) return;
  flush();
  guarded([&] {
    try {
      database_.checkpoint(0ms, longest_log_at_exit);
    } catch (const Busy&) {
      return;  // Whoever is writing will do it.
    }
  });
}

template <class Action>
bool LocalTier::guarded(const Action& action) {
  if (config_.memory_only) return false;
  const auto name = [&] { return "the cache in " + in_quotes(configured_dir()); };
  try {
    try {
      action();
      return true;
    } catch (const Damaged& error) {
      warn_once(concat(name(), " is damaged (", error.what(), "); starting a new one"));
      database_.discard(patience(), error);
    }
  } catch (const Error& error) {
    if (dynamic_cast<const Busy*>(&error) != nullptr) found_locked_ = true;
    warn_once(concat(name(), " can't be used for now: ", error.what()));
  }
  return false;
}

void LocalTier::warn_once(const std::string& message) {
  if (warned_.exchange(true)) {
    log_.debug(message);
  } else {
    log_.warn(message);
  }
}

/// Once a lock has been found stuck, later writes only try it.
std::chrono::milliseconds LocalTier::patience() const {
  return found_locked_ ? 0ms : std::min(config_.wait_timeout, longest_lock_wait);
}

bool LocalTier::read(const Database::Work& work) {
  return guarded([&] { database_.read(patience(), work); });
}

/// What is pending goes first, so that eviction knows the latest uses. If the write fails it is
/// dropped, which keeps it from growing.
bool LocalTier::write(const Database::Work& work) {
  std::unique_lock lock(mutex_);
  const Pending batch = std::exchange(pending_, {});
  lock.unlock();
  const bool written = guarded([&] {
    database_.write(patience(), [&](Store& store) {
      for (const auto& [id, when] : batch.uses) store.touch(id, when);
      for (const auto& [question, answer] : batch.facts) {
        store.set_fact(question, answer, cap_.most_facts());
      }
      store.add_counters(batch.counters);
      work(store);
    });
  });
  if (written) found_locked_ = false;
  return written;
}

Candidates LocalTier::find(const Key& key) {
  Candidates found;
  read([&](Store& store) { found = store.find(key, &live_code_); });
  if (!found.damaged.empty()) {
    warn_once(concat("the cache entry ", key.str(), " is damaged; building it again"));
    write([&](Store& store) {
      for (const std::int64_t id : found.damaged) store.remove(key, id);
    });
  }
  return found;
}

Bytes LocalTier::blob(Digest digest) {
  Bytes bytes;
  read([&](Store& store) { bytes = store.blob(digest); });
  return bytes;
}

bool LocalTier::has_blob(Digest digest) {
  bool has = false;
  read([&](Store& store) { has = store.has_blob(digest); });
  return has;
}

std::vector<Entry> LocalTier::similar(const Recipe& recipe) {
  std::vector<Entry> entries;
  read([&](Store& store) { entries = store.similar(recipe); });
  return entries;
}

void LocalTier::store(std::span<const Entry> entries, const Blobs& blobs, std::int64_t used) {
  bool is_over = false;
  const auto insert = [&](Store& store) {
    for (const Entry& entry : entries) store.insert(entry, used != 0 ? used : entry.created);
    for (const auto& [digest, bytes] : blobs) store.insert_blob(digest, *bytes);
    is_over = cap_.is_passed(store);
  };
  // The first try may have found the database damaged, and replaced it.
  if (!write(insert) && (found_locked_ || !write(insert))) return;
  warned_ = false;
  if (is_over) evict();
}

void LocalTier::note_sources(const Key& key) {
  std::uint64_t bytes = 0;
  bool is_counted = true;
  guarded([&] {
    bytes = DebugSources(database_.dir()).mark(key);
    database_.read(patience(),
                   [&](Store& store) { is_counted = store.source_bytes(key) == bytes; });
  });
  if (is_counted) return;
  bool is_over = false;
  const bool fits = bytes <= share_of_sources(cap_.low_water());
  write([&](Store& store) {
    fits ? store.set_source_bytes(key, bytes) : DebugSources(database_.dir()).remove(store, key);
    is_over = cap_.is_passed(store);
  });
  if (!fits) log_.warn("debuggers won't find the source: it needs a larger KJIT_CACHE_MAX_SIZE");
  if (is_over) evict();
}

void LocalTier::evict() {
  bool is_over = true;
  const auto evict_some = [&](Store& store) {
    is_over = cap_.evict_some(store, DebugSources(database_.dir()),
                              [&](const EntrySummary&) { count(&Stats::evictions); });
  };
  while (is_over && write(evict_some)) continue;
  guarded([&] { database_.checkpoint(patience()); });
}

/// Needs the mutex.
LocalTier::Pending& LocalTier::pending() {
  if (std::exchange(pending_.is_empty, false) && !config_.memory_only) flusher_.wake();
  return pending_;
}

void LocalTier::note_hit(const Candidate& hit) {
  const std::lock_guard lock(mutex_);
  pending().uses.emplace_back(hit.id, now_in_microseconds());
}

std::optional<std::string> LocalTier::recall(Digest question) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = facts_.find(question); known != facts_.end()) return known->second;
  }
  std::optional<std::string> answer;
  read([&](Store& store) { answer = store.fact(question); });
  return answer;
}

void LocalTier::remember(Digest question, std::string answer) {
  const std::lock_guard lock(mutex_);
  if (facts_.size() >= most_facts_in_memory) facts_.clear();
  if (!config_.memory_only) pending().facts[question] = answer;
  facts_[question] = std::move(answer);
}

void LocalTier::count(Counter counter, std::uint64_t amount) {
  if (amount == 0) return;
  const std::lock_guard lock(mutex_);
  stats_.*counter += amount;
  pending().counters.*counter += amount;
}

Stats LocalTier::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

void LocalTier::flush() {
  if (const std::lock_guard lock(mutex_); pending_.is_empty) return;
  if (was_deleted()) {
    const std::lock_guard lock(mutex_);
    pending_ = {};
    return;
  }
  write([](Store&) {});
}

std::string LocalTier::subfolder(std::string_view name) {
  std::string path;
  const bool made = guarded([&] {
    path = concat(database_.dir(), '/', name);
    os::make_dirs(path, config_.trust_shared_cache ? 0777 : 0700);
  });
  return made ? path : "";
}

}  // namespace kjit::cache
