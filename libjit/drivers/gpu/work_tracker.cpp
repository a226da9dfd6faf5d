#include "drivers/gpu/work_tracker.h"

#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {

void WorkTracker::add_stream(void* stream) {
  const std::lock_guard lock(mutex_);
  streams_.push_back(stream);
}

void WorkTracker::remove_stream(void* stream) {
  const auto forget = [&] {
    const std::lock_guard lock(mutex_);
    std::erase(streams_, stream);
  };
  try {
    add_marker(stream);
  } catch (const DeviceError&) {
    forget();
    throw;
  }
  forget();
}

std::shared_ptr<GpuMarker> WorkTracker::add_marker(void* stream) {
  auto marker = std::make_shared<GpuMarker>(gpu_, stream, vendor::event_without_timing);
  std::unique_lock lock(mutex_);
  markers_.push_back(marker);
  const bool is_due = markers_.size() > next_prune_;
  lock.unlock();
  if (is_due) prune();
  return marker;
}

bool WorkTracker::wait() {
  if (gpu_.is_default_stream_barred()) return false;
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<GpuMarker>> ends;
  for (void* const stream : streams_) {
    if (gpu_.is_capturing(stream)) return false;
    ends.push_back(std::make_shared<GpuMarker>(gpu_, stream, vendor::event_without_timing));
    if (ends.back()->capture) return false;  // Another thread has just begun one.
  }
  ends.insert(ends.end(), markers_.begin(), markers_.end());
  lock.unlock();

  for (const auto& end : ends) end->synchronize();
  ends.clear();
  prune();
  return true;
}

void WorkTracker::prune() {
  const std::lock_guard lock(mutex_);
  std::erase_if(markers_,
                [](const auto& marker) { return marker.use_count() == 1 && marker->done(); });
  next_prune_ = 2 * markers_.size() + 4;
}

}  // namespace kjit::drivers::gpu
