#pragma once

#include <span>
#include <vector>

#include "engine/pipeline.h"
#include "remote/turn.h"

// Makes a kernel compile once across machines, as a claim does on one. Whoever gets a turn must
// look in the caches again, since the last holder may have filled them.
namespace kjit::engine {

using remote::Turn;

/// Never waits for a rival.
std::vector<Turn> take_turns(Pipeline& pipeline, std::span<const Query* const> queries);

/// Returns when the search has a hit, or the caller should compile. It gives up `slot` before it
/// waits, since the rival may be waiting for a kernel that needs one here.
Turn await_turn(Pipeline& pipeline, Search& search, Caller caller, Slots::Slot& slot);

}  // namespace kjit::engine
