// Work on whole stores, a page of entries at a time, so that memory stays flat.
#pragma once

#include <kjit/cache.h>

#include <functional>

#include "cache/store.h"

namespace kjit::cache {

inline constexpr int entries_per_page = 512;

void for_each_entry(Store& store, const EntryFilter& filter,
                    const std::function<void(const EntrySummary&)>& visit);

/// What is wrong with an entry or its blobs, or empty. Source texts may be absent.
std::string fault_of(Store& store, const EntrySummary& summary);

/// Checks the database, then each entry.
Verification verify(Store& store);

struct CopySettings {
  bool with_source = true;
  bool compress = false;
};

/// Copies an entry with its blobs. False, with nothing written, if it is damaged or gone.
bool copy_entry(Store& from, Store& to, const EntrySummary& summary, CopySettings settings);

/// Copies whatever can still be read from a damaged store.
void salvage(Store& from, Store& to);

}  // namespace kjit::cache
