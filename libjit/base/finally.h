// Clean-up that has no class of its own.
#pragma once

#include <memory>

namespace kjit {

/// Runs an action at the end of a scope, or when its last copy goes.
std::shared_ptr<void> finally(auto action) {
  return {nullptr, [action = std::move(action)](void*) mutable { action(); }};
}

}  // namespace kjit
