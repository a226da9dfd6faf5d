// Makes calls that may never return, on threads that can be left behind.
#pragma once

#include <cstddef>
#include <functional>

#include "remote/stores/deadline.h"

namespace kjit::remote {

/// Runs `task` for each number below `count`, many at once, and throws the first error. A task
/// returns how many bytes it read.
///
/// A call into a dead network file system never returns, so other threads make the calls, and are
/// left behind at the deadline. `task` must therefore own all that it uses.
void run_detached(std::size_t count, Deadline& deadline,
                  std::function<std::size_t(std::size_t)> task);

}  // namespace kjit::remote
