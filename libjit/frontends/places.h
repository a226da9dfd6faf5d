#pragma once

#include <kjit/target.h>

#include <string>
#include <vector>

#include "frontends/toolchain.h"

namespace kjit::frontends {

/// Where people have NVRTC or hipRTC, in order of preference.
std::vector<ToolchainSearch::Place> usual_places(Backend backend);

/// Where the loader looks for a library that names no folder of its own.
std::vector<std::string> loader_dirs();

}  // namespace kjit::frontends
