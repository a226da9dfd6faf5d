// Compile errors that would only come again.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "actions/action.h"
#include "actions/failure.h"

namespace kjit::actions {

/// Safe to share between threads.
class FailureMemory {
 public:
  /// Does nothing unless the action says what its error depends on.
  void remember(const Action& action, const CompileError& error);
  /// Throws the action's error again, unless a file that it read has changed.
  void raise_if_known(Action& action);
  void forget();

 private:
  struct Known {
    Failure failure;
    std::vector<Dependency> dependencies;
  };

  std::mutex mutex_;
  std::unordered_map<Digest, std::shared_ptr<const Known>, DigestHash> by_identity_;
};

}  // namespace kjit::actions
