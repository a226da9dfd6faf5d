// Waits for the work on kjit's streams by events. A wait for the whole device would break a graph
// capture on any thread, and no call tells whether there is one.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "drivers/gpu/event.h"

namespace kjit::drivers::gpu {

class WorkTracker {
 public:
  explicit WorkTracker(GpuContext& context) : gpu_(context) {}

  /// A stream that kjit owns, and so can record an event on when it needs one.
  void add_stream(void* stream);
  /// Call it before destroying that stream. Its work so far is still waited for.
  void remove_stream(void* stream);
  /// Follows a stream that the host may destroy at any time. Record the event again after each
  /// piece of work there.
  std::shared_ptr<GpuEvent> add_event(void* stream);

  /// Waits for all of it. Returns false at once if a capture keeps a stream from being asked.
  bool wait();
  /// Drops the events whose stream is out of use, and whose work has ended.
  void prune();

 private:
  GpuContext& gpu_;
  std::mutex mutex_;
  std::vector<void*> streams_{nullptr};
  std::vector<std::shared_ptr<GpuEvent>> events_;
  std::size_t next_prune_ = 0;
};

}  // namespace kjit::drivers::gpu
