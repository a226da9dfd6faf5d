#include "actions/failure_memory.h"

#include "actions/dependency_checker.h"

namespace kjit::actions {

void FailureMemory::remember(const Action& action, const CompileError& error) {
  constexpr std::size_t most_kept = 1024;
  if (!action.failed_with) return;
  auto known = std::make_shared<const Known>(
      Known{Failure::of(action.identity, error), *action.failed_with});
  const std::lock_guard lock(mutex_);
  if (by_identity_.size() >= most_kept) by_identity_.erase(by_identity_.begin());
  by_identity_[action.identity] = std::move(known);
}

void FailureMemory::raise_if_known(Action& action) {
  std::unique_lock lock(mutex_);
  const auto found = by_identity_.find(action.identity);
  if (found == by_identity_.end()) return;
  const std::shared_ptr<const Known> known = found->second;
  lock.unlock();
  if (DependencyChecker::changes(known->dependencies, action.roots(), action.tool()).empty()) {
    known->failure.raise();
  }
  lock.lock();
  by_identity_.erase(action.identity);
}

void FailureMemory::forget() {
  const std::lock_guard lock(mutex_);
  by_identity_.clear();
}

}  // namespace kjit::actions
