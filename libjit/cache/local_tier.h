// The entries in the local cache, kept under its size cap.
#pragma once

#include <span>
#include <vector>

#include "cache/local_database.h"
#include "cache/statistics.h"
#include "cache/tier.h"

namespace kjit::cache {

class LocalTier final : public Tier {
 public:
  LocalTier(const Config& config, LocalDatabase& database, Statistics& statistics)
      : cap_{config.max_cache_size}, database_(database), statistics_(statistics) {}

  Origin origin() const override { return Origin::disk; }
  Candidates find(const Key& key) override;
  Bytes blob(Digest digest) override;
  std::vector<Entry> similar(const Recipe& recipe, std::string_view target) override;
  bool has_blob(Digest digest);

  /// Stores the entries together, and evicts what no longer fits. Each counts as used when it was
  /// created, unless `used` says otherwise.
  void store(std::span<const Entry> entries, const Blobs& blobs, std::int64_t used = 0);
  void note_hit(std::int64_t id);
  /// Counts a key's debug sources, which have just been written, against the size cap. If they
  /// can't fit, it removes them and returns false.
  bool note_sources(const Key& key);

 private:
  void evict();

  const SizeCap cap_;
  LocalDatabase& database_;
  Statistics& statistics_;
  LiveCode live_code_;  // Only in the database's reads, which run one at a time.
};

}  // namespace kjit::cache
