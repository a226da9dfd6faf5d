#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/hash.h"
#include "cache/database.h"
#include "cache/eviction.h"
#include "cache/tier.h"
#include "core/counters.h"
#include "core/log.h"
#include "os/threads.h"

namespace kjit::cache {

/// The local cache as an engine uses it: a fault costs one warning, and it tries again at the next
/// call. It also keeps the engine's counters. Recency, counters and facts are written in batches.
class LocalTier final : public Tier {
 public:
  LocalTier(const Config& config, const Log& log);
  ~LocalTier() override;

  Origin origin() const override { return Origin::disk; }
  Candidates find(const Key& key) override;
  Bytes blob(Digest digest) override;
  std::vector<Entry> similar(const Recipe& recipe) override;
  bool has_blob(Digest digest);

  /// Stores the entries together, and evicts what no longer fits. Each counts as used when it was
  /// created, unless `used` says otherwise.
  void store(std::span<const Entry> entries, const Blobs& blobs, std::int64_t used = 0);
  void note_hit(const Candidate& hit);
  /// Counts a key's debug sources, which have just been written, against the size cap.
  void note_sources(const Key& key);

  std::optional<std::string> recall(Digest question);
  void remember(Digest question, std::string answer);

  void count(Counter counter, std::uint64_t amount = 1);
  Stats stats() const;
  /// Writes what is pending. Otherwise that happens within a few seconds, and at the end.
  void flush();
  /// Whether the cache's folder has gone. Only a request brings it back, never work left for later.
  bool was_deleted() const { return database_.was_deleted(); }

  /// A folder of this name in the cache's. Empty if there is no usable cache.
  std::string subfolder(std::string_view name);
  const std::string& configured_dir() const { return database_.configured_dir(); }

 private:
  struct Pending {
    std::vector<std::pair<std::int64_t, std::int64_t>> uses;
    std::map<Digest, std::string> facts;
    Stats counters;
    bool is_empty = true;
  };

  template <class Action>
  bool guarded(const Action& action);
  bool read(const Database::Work& work);
  bool write(const Database::Work& work);
  void evict();
  void warn_once(const std::string& message);
  std::chrono::milliseconds patience() const;
  Pending& pending();

  const Config& config_;
  const Log& log_;
  const SizeCap cap_;
  Database database_;
  LiveCode live_code_;  // Only in the database's reads, which take turns.
  std::atomic<bool> warned_{false};
  std::atomic<bool> found_locked_{false};

  mutable std::mutex mutex_;
  Stats stats_;
  Pending pending_;
  std::unordered_map<Digest, std::string, DigestHash> facts_;
  os::Ticker flusher_;
};

}  // namespace kjit::cache
