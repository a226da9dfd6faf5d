#pragma once

#include <mutex>

#include "cache/local_tier.h"
#include "remote/catalog.h"

namespace kjit::remote {

/// Copies remote hits into the local cache within moments. A write takes longer than the hit did,
/// so they are made in batches, behind the caller's back.
class Filler {
 public:
  explicit Filler(cache::LocalTier& local);
  ~Filler();

  void add(Shelf hits);
  /// These see the local cache, and what is on its way there.
  Bytes blob(Digest digest);
  bool has_blob(Digest digest);

 private:
  Bytes waiting_blob(Digest digest);
  void fill();

  cache::LocalTier& local_;
  std::mutex filling_;
  std::mutex mutex_;
  Shelf waiting_;
  cache::Blobs being_stored_;  // Changes only under both mutexes.
  std::size_t waiting_bytes_ = 0;
  os::Ticker ticker_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::remote
