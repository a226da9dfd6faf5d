#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "os/fork.h"
#include "remote/catalog.h"
#include "remote/health.h"
#include "remote/lease_keeper.h"

namespace kjit::remote {

/// Uploads on a thread of its own. What the store can't take now waits for it, within a bound on
/// memory. When the engine ends or the process exits, it gets `patience` to finish.
class Uploader {
 public:
  Uploader(Client& client, Catalog& catalog, Health& health, LeaseKeeper& leases,
           cache::LocalTier& counters, const Log& log, std::chrono::milliseconds patience);
  /// Cancels the client.
  ~Uploader();

  void add(Shelf parcel);
  /// Releases it once all that was added before is in the store, where the next holder will look.
  void release_afterwards(Lease lease);

 private:
  void wake(std::unique_lock<std::mutex> lock);
  void work();
  bool upload(const std::deque<Shelf>& parcels);
  void drop_excess();
  void drain();

  Client& client_;
  Catalog& catalog_;
  Health& health_;
  LeaseKeeper& leases_;
  cache::LocalTier& counters_;
  const Log& log_;
  const std::chrono::milliseconds patience_;
  bool has_warned_of_size_ = false;  // Only its thread uses this.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Shelf> parcels_;
  std::vector<Lease> releases_;
  bool is_busy_ = false;
  bool is_stopping_ = false;
  bool has_drained_ = false;
  std::thread thread_;
  std::once_flag hooked_;
  std::optional<os::ExitHook> at_exit_;
};

}  // namespace kjit::remote
