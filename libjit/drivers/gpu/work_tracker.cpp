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
    add_event(stream);
  } catch (const DeviceError&) {
    forget();
    throw;
  }
  forget();
}

std::shared_ptr<GpuEvent> WorkTracker::add_event(void* stream) {
  auto event = std::make_shared<GpuEvent>(gpu_, stream, vendor::event_without_timing);
  std::unique_lock lock(mutex_);
  events_.push_back(event);
  const bool is_due = events_.size() > next_prune_;
  lock.unlock();
  if (is_due) prune();
  return event;
}

bool WorkTracker::wait() {
  if (gpu_.is_default_stream_barred()) return false;
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<GpuEvent>> ends;
  for (void* const stream : streams_) {
    if (gpu_.is_capturing(stream)) return false;
    ends.push_back(std::make_shared<GpuEvent>(gpu_, stream, vendor::event_without_timing));
    if (ends.back()->capture) return false;  // Another thread has just begun one.
  }
  ends.insert(ends.end(), events_.begin(), events_.end());
  lock.unlock();

  for (const auto& end : ends) end->synchronize();
  ends.clear();
  prune();
  return true;
}

void WorkTracker::prune() {
  const std::lock_guard lock(mutex_);
  std::erase_if(events_, [](const auto& event) { return event.use_count() == 1 && event->done(); });
  next_prune_ = 2 * events_.size() + 4;
}

}  // namespace kjit::drivers::gpu
