#include <kjit/cache.h>

#include "cache/cache_data.h"
#include "cache/eviction.h"
#include "core/pch_folder.h"

namespace kjit {

using namespace cache;

namespace {

/// Those that processes left when they were killed: empty files, each named by a hash.
void remove_dead_locks(const std::string& dir) {
  for (const std::string& path : os::entries_starting(dir + "/locks", "")) {
    const auto stamp = os::stamp_of(path.c_str());
    if (!is_digest(os::file_name(path)) || !stamp || stamp->size > 0) continue;
    try {
      if (os::LockedFile lock(path); lock.try_lock()) lock.remove();
    } catch (const os::SystemError&) {
      continue;  // Another user's.
    }
  }
}

void remove_precompiled_headers(const std::string& dir) {
  for (const std::string& path : os::entries_starting(concat(dir, '/', PchFolder::name), "")) {
    if (is_pch_file(os::file_name(path))) os::remove_file(path);
  }
}

bool matches_all(const EntryFilter& filter) {
  return (filter.key_prefix + filter.target + filter.entry).empty() && !filter.older_than;
}

/// Each commit fills its gaps with pages from the file's end, which here would be wasted work.
CacheUsage remove_everything(Database& database, std::chrono::milliseconds patience) {
  const DebugSources sources(database.dir());
  CacheUsage removed;
  try {
    database.write_to_free(patience, [&](Store& store) {
      removed = store.code_usage();
      sources.remove_all(&store);
      store.remove_all();
    });
    database.give_space_back(patience);
  } catch (const Full&) {
    database.erase(patience);
    sources.remove_all(nullptr);
  }
  return removed;
}

}  // namespace

CacheUsage Cache::purge(const EntryFilter& filter, bool dry_run) {
  Database& database = data_->writable();
  CacheUsage removed;
  if (dry_run) {
    list(filter, [&](const EntrySummary& entry) { tally(removed, entry); });
    return removed;
  }
  if (matches_all(filter)) {
    remove_precompiled_headers(path());
    data_->attempt([&] { removed = remove_everything(database, data_->patience); });
  } else {
    const DebugSources sources(path());
    std::vector<EntrySummary> page;
    do {
      const std::vector<EntrySummary> previous = std::exchange(page, {});
      data_->write_to_free([&](Store& store) {
        page = one_removal_of(
            store.list(filter, previous.empty() ? nullptr : &previous.back(), entries_per_page));
        for (EntrySummary& entry : page) {
          entry = store.take(entry);
          sources.remove(store, entry.key);
        }
      });
      for (const EntrySummary& entry : page) tally(removed, entry);
    } while (!page.empty());
    data_->give_space_back();
  }
  remove_dead_locks(path());
  return removed;
}

CacheUsage Cache::shrink(std::uint64_t max_bytes, bool dry_run) {
  struct Undo {};
  const DebugSources sources(path(), dry_run);
  CacheUsage removed;
  try {
    for (bool is_over = true; is_over;) {
      data_->write_to_free([&, before = removed](Store& store) {
        removed = before;
        const auto note = [&](const EntrySummary& entry) { tally(removed, entry); };
        do {
          is_over = shrink_some(store, sources, max_bytes, note);
        } while (is_over && dry_run);
        // Entries share blobs, so only removing them tells how much they free.
        if (dry_run) throw Undo{};
      });
    }
  } catch (const Undo&) {
    return removed;
  }
  data_->give_space_back();
  return removed;
}

}  // namespace kjit
