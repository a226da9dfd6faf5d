#pragma once

#include <span>
#include <vector>

#include "cache/entry.h"
#include "engine/query.h"

namespace kjit::engine {

/// A worker's reply in the form that tiers store: an entry for each request, and their blobs.
struct Products {
  std::vector<cache::Entry> entries;
  cache::Blobs blobs;
};

Products products_of(std::span<const Query* const> queries, const frontends::Job& job,
                     frontends::Reply reply, std::chrono::microseconds time);

/// Writes an entry's source and headers under `dir`, where its line information says they are.
/// Throws SystemError.
void write_sources(const std::string& dir, const cache::Entry& entry,
                   const cache::ReadBlob& read_blob);

}  // namespace kjit::engine
