#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "engine/leases.h"
#include "engine/wait.h"

namespace kjit::engine {

/// Bounds the compiles on a node, across all of a user's processes and caches.
class Slots {
 public:
  /// Held until its last copy goes.
  using Slot = std::shared_ptr<void>;

  Slots(const Config& config, const Log& log, Leases& leases)
      : config_(config), log_(log), leases_(leases) {}

  /// Waits for a free slot, or until the bound. A batch gets one only while no caller is waiting.
  Slot acquire(Caller caller);
  unsigned count();

 private:
  bool take_in_process(Caller caller, Wait& wait);
  Leases::Lease take_across_processes(Wait& wait);

  const Config& config_;
  const Log& log_;
  Leases& leases_;
  std::once_flag looked_;
  unsigned count_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned taken_ = 0;
  std::atomic<unsigned> callers_waiting_{0};
};

}  // namespace kjit::engine
