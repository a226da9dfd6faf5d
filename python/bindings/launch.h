// Launches a kernel with Python's arguments.
#pragma once

#include <kjit/kernel.h>

#include "bindings.h"

namespace kjit::python {

/// Converts each argument to what its parameter takes, and launches on `stream`. If that is
/// None, the launch is ordered both ways with the current stream of each argument's library.
/// `variables` are arrays that the kernel may write without taking them as arguments.
void launch(const Kernel& kernel, const Runtime& on, LaunchConfig config, const nb::args& arguments,
            nb::handle stream, const std::vector<Array>& variables);

/// Takes an integer, or up to three.
Dim3 extents_from(nb::handle value, const char* what);

}  // namespace kjit::python
