// The drivers that are registered with OpenCL's loader, which says nothing of one that fails to
// load.
#pragma once

#include <string>
#include <vector>

namespace kjit::drivers::opencl {

/// A sentence for each registered driver whose library doesn't load, with the system's reason.
std::vector<std::string> unloadable_drivers();

}  // namespace kjit::drivers::opencl
