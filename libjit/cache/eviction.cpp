#include "cache/eviction.h"

#include <algorithm>

namespace kjit::cache {

std::vector<EntrySummary> one_removal_of(std::vector<EntrySummary> entries) {
  constexpr std::uint64_t most_bytes = 16 << 20;
  std::size_t count = 0;
  for (std::uint64_t bytes = 0; count < entries.size() && bytes < most_bytes; ++count) {
    bytes += entries[count].bytes;
  }
  entries.resize(count);
  return entries;
}

bool shrink_some(Store& store, const DebugSources& sources, std::uint64_t max_bytes,
                 const std::function<void(const EntrySummary&)>& note) {
  sources.trim(store, share_of_sources(max_bytes));
  const std::vector<EntrySummary> oldest = one_removal_of(store.oldest(256));
  for (const EntrySummary& entry : oldest) {
    if (store.used_bytes() <= max_bytes) return false;
    const EntrySummary removed = store.take(entry);
    sources.remove(store, entry.key);
    note(removed);
  }
  return !oldest.empty();
}

bool SizeCap::is_passed(Store& store) const {
  return store.used_bytes() > bytes || store.source_bytes() > share_of_sources(bytes);
}

std::int64_t SizeCap::most_metadata() const {
  return static_cast<std::int64_t>(std::clamp<std::uint64_t>(bytes / 4000, 64, 100'000));
}

std::int64_t SizeCap::most_misses() const {
  return static_cast<std::int64_t>(std::clamp<std::uint64_t>(bytes / 20'000, 4, 1000));
}

bool SizeCap::evict_some(Store& store, const DebugSources& sources,
                         const std::function<void(const EntrySummary&)>& note) const {
  return shrink_some(store, sources, low_water(), [&](const EntrySummary& entry) {
    store.set_metadata(eviction_of(entry.key), "", most_metadata());
    note(entry);
  });
}

}  // namespace kjit::cache
