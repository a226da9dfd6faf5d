// The size cap: when a cache is past it, and what goes then.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "cache/debug_sources.h"
#include "cache/store.h"

namespace kjit::cache {

/// The first of `entries`, as many as one transaction should remove. Other writers wait for it, and
/// the log grows by about as much as it frees.
std::vector<EntrySummary> one_removal_of(std::vector<EntrySummary> entries);

/// Debug sources may take this much of a cache, so that they never push out all its entries.
constexpr std::uint64_t share_of_sources(std::uint64_t cache_bytes) { return cache_bytes / 2; }

/// Removes some of the least recently used entries, and tells `note` of each. Returns whether more
/// must go before the cache fits.
bool shrink_some(Store& store, const DebugSources& sources, std::uint64_t max_bytes,
                 const std::function<void(const EntrySummary&)>& note);

/// `Config::max_cache_size`, as everything that adds to a cache keeps to it.
struct SizeCap {
  std::uint64_t bytes;

  bool is_passed(Store& store) const;
  /// Eviction goes a tenth below the cap, so that not every store evicts.
  std::uint64_t low_water() const { return bytes / 10 * 9; }
  std::int64_t most_metadata() const;
  std::int64_t most_misses() const;

  /// `shrink_some`, remembering each key so that its next miss can be explained.
  bool evict_some(Store& store, const DebugSources& sources,
                  const std::function<void(const EntrySummary&)>& note) const;
};

}  // namespace kjit::cache
