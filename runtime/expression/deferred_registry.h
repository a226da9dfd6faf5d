// Every thread's deferred results, since a fused function may hand its arrays to other threads. It
// keeps none alive: temporaries are gone by the time that anything is computed, and get no memory.
#pragma once

#include "expression/node.h"

namespace kjit::runtime {

using Storages = std::vector<std::shared_ptr<Storage>>;

/// Defers a new array, as this thread's.
void note(const View& whole, NodeRef node);
/// Oldest first, which is the order in which to lock them.
Storages still_deferred();

/// Null once it is computed.
NodeRef node_in(const Storage& storage);
void set_node(Storage& storage, NodeRef node);

}  // namespace kjit::runtime
