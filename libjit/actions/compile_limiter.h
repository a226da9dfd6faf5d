// Bounds the compiles that run on a node at once, across all of a user's processes and caches.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "actions/file_lease.h"
#include "actions/wait.h"

namespace kjit::actions {

/// The right to run one compile. Held until its last copy goes.
using CompileSlot = std::shared_ptr<void>;

class CompileLimiter {
 public:
  CompileLimiter(const Config& config, const Log& log, FileLeases& leases)
      : config_(config), log_(log), leases_(leases) {}

  /// Waits for a free slot, or until the bound. Background work gets one only while no caller is
  /// waiting, in any process.
  CompileSlot acquire(const RequestContext& context);
  unsigned count();

 private:
  bool take_in_process(const RequestContext& context, Wait& wait);
  std::optional<FileLeases::Lease> take_across_processes(const RequestContext& context, Wait& wait);

  const Config& config_;
  const Log& log_;
  FileLeases& leases_;
  std::once_flag looked_;
  unsigned count_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned taken_ = 0;
  std::atomic<unsigned> callers_waiting_{0};
};

}  // namespace kjit::actions
