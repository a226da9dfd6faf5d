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

void Owners::keep(std::shared_ptr<void> owner, Block& block, const ScopeRef& scope) noexcept try {
  for (GraphRef& graph : block.graphs.alive()) {
    const std::lock_guard lock(mutex_);
    kept_for_graphs_.emplace_back(std::move(graph), owner);
  }
  // In a capture no event can tell when earlier work ends, and the graph may use the memory too.
  if (scope->is_capturing() || block.usage.is_in_capture()) {
    const std::lock_guard lock(mutex_);
    kept_for_good_.push_back(std::move(owner));
    return;
  }
  block.usage.write(scope);
  Event end = scope->stream.record();
  {
    const std::lock_guard lock(mutex_);
    kept_.emplace_back(std::move(end), std::move(owner));
  }
  drop_finished();
} catch (const Error&) {
}

void Owners::drop_finished() {
  // They are dropped after the lock, as they run the host's code.
  std::vector<std::shared_ptr<void>> finished;
  const std::lock_guard lock(mutex_);
  for (; !kept_.empty() && kept_.front().first.done(); kept_.pop_front()) {
    finished.push_back(std::move(kept_.front().second));
  }
  kept_for_graphs_.remove_if([&](auto& kept) {
    if (kept.first->is_destroyed) finished.push_back(std::move(kept.second));
    return kept.second.use_count() == 0;
  });
}

}  // namespace kjit::runtime
