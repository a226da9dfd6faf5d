// Sends new entries to the remote store.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "os/executor.h"
#include "remote/catalog.h"
#include "remote/circuit_breaker.h"
#include "remote/lease_keeper.h"

namespace kjit::remote {

/// Uploads in the background. What the store can't take now waits for it, within a bound on
/// memory. When the engine ends or the process exits, it gets `patience` to finish.
class Uploader {
 public:
  Uploader(Client& client, Catalog& catalog, CircuitBreaker& breaker, LeaseKeeper& leases,
           os::Executor& executor, cache::Statistics& statistics, const Log& log,
           std::chrono::milliseconds patience);
  /// Cancels the client.
  ~Uploader();

  void add(EntrySet batch);
  /// Releases it once all that was added before is in the store, where the next holder will look.
  void release_afterwards(Lease lease);

 private:
  void wake(std::unique_lock<std::mutex> lock);
  void work();
  bool upload(const std::deque<EntrySet>& uploads);
  void drop_excess();
  void drain();

  Client& client_;
  Catalog& catalog_;
  CircuitBreaker& breaker_;
  LeaseKeeper& leases_;
  os::Executor& executor_;
  cache::Statistics& statistics_;
  const Log& log_;
  const std::chrono::milliseconds patience_;
  bool has_warned_of_size_ = false;  // Only its task uses this.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<EntrySet> uploads_;
  std::vector<Lease> releases_;
  bool is_running_ = false;  ///< The task, which ends when there is nothing left to do.
  bool is_stopping_ = false;
  bool has_drained_ = false;
  os::Task task_;
  std::once_flag hooked_;
  std::optional<os::ExitHook> at_exit_;
};

}  // namespace kjit::remote
