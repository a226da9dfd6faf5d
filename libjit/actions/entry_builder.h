// Puts a result into the form that tiers store: an entry, and the blobs that it refers to.
#pragma once

#include "actions/action.h"

namespace kjit::actions {

/// Adds the entry's blobs to `blobs`. `time` is what producing it took.
cache::Entry build_entry(Action& action, Result result, std::chrono::microseconds time,
                         Blobs& blobs);

}  // namespace kjit::actions
