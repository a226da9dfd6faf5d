#include "cache/local_tier.h"

namespace kjit::cache {

Candidates LocalTier::find(const Key& key) {
  Candidates found;
  database_.read([&](Store& store) { found = store.find(key, &live_code_); });
  if (!found.damaged.empty()) {
    database_.warn_once(concat("the cache entry ", key.str(), " is damaged; building it again"));
    database_.write([&](Store& store) {
      for (const std::int64_t id : found.damaged) store.remove(key, id);
    });
  }
  return found;
}

Bytes LocalTier::blob(Digest digest) {
  Bytes bytes;
  database_.read([&](Store& store) { bytes = store.blob(digest); });
  return bytes;
}

bool LocalTier::has_blob(Digest digest) {
  bool has = false;
  database_.read([&](Store& store) { has = store.has_blob(digest); });
  return has;
}

std::vector<Entry> LocalTier::similar(const Recipe& recipe, std::string_view target) {
  std::vector<Entry> entries;
  database_.read([&](Store& store) { entries = store.similar(recipe, target); });
  return entries;
}

void LocalTier::store(std::span<const Entry> entries, const Blobs& blobs, std::int64_t used) {
  bool is_over = false;
  const auto insert = [&](Store& store) {
    for (const Entry& entry : entries) {
      store.insert(entry, used != 0 ? used : entry.created);
      Activity(store.connection()).add_hits(entry.id(), os::program_name(), 0);
    }
    for (const auto& [digest, bytes] : blobs) store.insert_blob(digest, *bytes);
    is_over = cap_.is_passed(store);
  };
  // The first try may have found the database damaged, and replaced it.
  if (!database_.write(insert) && (database_.was_locked() || !database_.write(insert))) return;
  database_.warn_again();
  if (is_over) evict();
}

void LocalTier::note_hit(std::int64_t id) {
  const std::int64_t now = now_in_microseconds();
  database_.defer([&](LocalDatabase::Deferred& writes) { writes.uses.emplace_back(id, now); });
}

bool LocalTier::note_sources(const Key& key) {
  const std::string dir = database_.folder();
  if (dir.empty()) return true;
  const DebugSources sources(dir);
  const std::uint64_t bytes = sources.mark(key);
  bool is_counted = true;
  database_.read([&](Store& store) { is_counted = store.source_bytes(key) == bytes; });
  if (is_counted) return true;
  bool is_over = false;
  const bool fits = bytes <= share_of_sources(cap_.low_water());
  database_.write([&](Store& store) {
    fits ? store.set_source_bytes(key, bytes) : sources.remove(store, key);
    is_over = cap_.is_passed(store);
  });
  if (is_over) evict();
  return fits;
}

void LocalTier::evict() {
  const std::string dir = database_.folder();
  bool is_over = !dir.empty();
  const auto evict_some = [&](Store& store) {
    is_over = cap_.evict_some(store, DebugSources(dir),
                              [&](const EntrySummary&) { statistics_.count(&Stats::evictions); });
  };
  while (is_over && database_.write(evict_some)) continue;
  database_.checkpoint();
}

}  // namespace kjit::cache
