// The local cache's database as an engine uses it: a fault costs one warning, and small writes are
// gathered into batches.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cache/activity.h"
#include "cache/database.h"
#include "cache/eviction.h"
#include "core/log.h"
#include "os/threads.h"

namespace kjit::cache {

/// Safe to share between threads. No call throws, and after a fault the next call tries again.
class LocalDatabase {
 public:
  /// Writes that can wait, and whose loss costs no wrong result.
  struct Deferred {
    std::vector<std::pair<std::int64_t, std::int64_t>> uses;  ///< Entries' ids, and when.
    std::vector<Miss> misses;
    std::map<Digest, std::string> metadata;
    Stats counters;
  };

  LocalDatabase(const Config& config, const Log& log);
  ~LocalDatabase();

  /// These two return whether the work was done.
  bool read(const Database::Work& work);
  bool write(const Database::Work& work);
  void checkpoint();

  /// `add` adds to what is written with the next write, within a few seconds, or at the end.
  void defer(const auto& add) {
    if (config_.memory_only) return;
    const std::lock_guard lock(mutex_);
    add(deferred_);
    if (!std::exchange(has_deferred_, true)) flusher_.wake();
  }
  void flush();

  /// The cache's folder, or one inside it, created if need be. Empty if there is no usable cache.
  std::string folder(std::string_view name = {});
  const std::string& configured_dir() const { return database_.configured_dir(); }
  /// Whether the cache's folder has gone. Only a request brings it back, never work left for later.
  bool was_deleted() const { return database_.was_deleted(); }
  /// Whether the last write gave up on another process's lock.
  bool was_locked() const { return was_locked_; }

  /// Later ones go to the debug log, until `warn_again`.
  void warn_once(const std::string& message);
  void warn_again() { has_warned_ = false; }

 private:
  bool guarded(const auto& action);
  void apply(const Deferred& batch, Store& store) const;
  std::chrono::milliseconds patience() const;

  const Config& config_;
  const Log& log_;
  Database database_;
  std::atomic<bool> has_warned_{false};
  std::atomic<bool> was_locked_{false};
  std::atomic<bool> has_written_{false};

  std::mutex mutex_;
  Deferred deferred_;
  bool has_deferred_ = false;
  os::Ticker flusher_;
};

}  // namespace kjit::cache
