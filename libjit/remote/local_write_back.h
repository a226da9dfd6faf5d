// Keeps remote hits on this machine, so that the next process finds them there.
#pragma once

#include <mutex>

#include "cache/local_cache.h"
#include "remote/catalog.h"

namespace kjit::remote {

/// Copies remote hits into the local cache within moments. A write takes longer than the hit did,
/// so they are made in batches, behind the caller's back.
class LocalWriteBack {
 public:
  explicit LocalWriteBack(cache::LocalCache& local);
  ~LocalWriteBack();

  void add(EntrySet hits);
  /// Keeps `lock` until all that was added is in the local cache. If others may be waiting for it,
  /// that is done at once.
  void release_afterwards(std::shared_ptr<void> lock, bool is_awaited);
  /// These see the local cache, and what is on its way there.
  Bytes blob(Digest digest);
  bool has_blob(Digest digest);

 private:
  Bytes waiting_blob(Digest digest);
  void write();

  cache::LocalCache& local_;
  std::mutex writing_;
  std::mutex mutex_;
  EntrySet waiting_;
  Blobs being_stored_;  // Changes only under both mutexes.
  std::vector<std::shared_ptr<void>> locks_;
  std::size_t waiting_bytes_ = 0;
  os::Ticker ticker_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::remote
