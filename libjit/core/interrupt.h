// Asks the host whether it wants a wait to end.
#pragma once

namespace kjit {

/// Whether this thread is in an `Interruptible`.
bool is_interruptible();
/// Throws Cancelled if that says to stop.
void check_interrupt();

}  // namespace kjit
