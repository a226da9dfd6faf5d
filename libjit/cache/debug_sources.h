// The cache's `sources/`, where debuggers find the source of the kernels that were built for them.
//
// A key's folder is written again at each hit, so it may go before its entry does. The cache's
// folder may be a project's, so only what is known to be kjit's is removed.
#pragma once

#include <cstdint>
#include <string>

#include "cache/store.h"

namespace kjit::cache {

class DebugSources {
 public:
  /// In a dry run only the store's count changes.
  explicit DebugSources(std::string cache_dir, bool dry_run = false)
      : cache_dir_(std::move(cache_dir)), dry_run_(dry_run) {}

  /// Marks a key's folder as kjit's, and as just used. Returns the space that it takes.
  std::uint64_t mark(const Key& key) const;

  /// These two also take what they remove off the store's count.
  void remove(Store& store, const Key& key) const;
  /// Removes the least recently used folders until the rest fit.
  void trim(Store& store, std::uint64_t max_bytes) const;

  /// Removes the folders that are marked, and those of the store's keys, since release 0.1 marked
  /// none. Without a store, only the former.
  void remove_all(Store* store) const;

 private:
  std::string folder_of(const Key& key) const;

  std::string cache_dir_;
  bool dry_run_;
};

}  // namespace kjit::cache
