// The answer to a node that asks the remote tier for the right to produce an entry.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace kjit::remote {

/// If neither member is set, the store has no leases or can't be reached, and the node goes ahead.
struct ClusterLease {
  /// The lease lasts until the last copy of this goes, and what was uploaded meanwhile has arrived.
  std::shared_ptr<void> held{};
  /// Tells holders apart, if another node has the lease.
  std::optional<std::string> other_holder{};
};

}  // namespace kjit::remote
