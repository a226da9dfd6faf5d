#include "memory/owners.h"

#include <kjit/error.h>
#include <kjit/interrupt.h>

// A failure here means that the device is lost, or was the parent's, and so its work has ended.
namespace kjit::runtime {

Owners::~Owners() {
  const Interruptible never(nullptr);  // Or the memory could be dropped while a kernel uses it.
  try {
    for (const auto& [end, owner] : kept_) end.synchronize();
  } catch (const Error&) {
  }
}

void Owners::keep(std::shared_ptr<void> owner, Usage& usage, const LaneRef& lane) noexcept try {
  usage.write(lane);
  Event end = lane->stream.record();
  {
    const std::lock_guard lock(mutex_);
    kept_.emplace_back(std::move(end), std::move(owner));
  }
  drop_finished();
} catch (const Error&) {
}

void Owners::drop_finished() {
  std::vector<std::shared_ptr<void>>
      finished;  // Dropped after the lock, as they run the host's code.
  const std::lock_guard lock(mutex_);
  for (; !kept_.empty() && kept_.front().first.done(); kept_.pop_front()) {
    finished.push_back(std::move(kept_.front().second));
  }
}

}  // namespace kjit::runtime
