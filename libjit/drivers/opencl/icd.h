// The drivers that are registered with OpenCL's loader, which says nothing of one that fails to
// load.
#pragma once

#include <string>
#include <vector>

namespace kjit::drivers::opencl {

/// A sentence for each registered driver whose library doesn't load, with the system's reason.
std::vector<std::string> unloadable_drivers();

/// Where this process's loader looks for drivers, unless a variable says otherwise. conda's looks
/// in its environment, and a second PoCL from the system would clash with the one that it found
/// there.
std::string default_vendors_dir();

}  // namespace kjit::drivers::opencl
