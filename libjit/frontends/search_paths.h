// The folders in which compilers are looked for.
#pragma once

#include <kjit/target.h>

#include <string>
#include <vector>

#include "frontends/toolchain.h"

namespace kjit::frontends {

/// Where people have NVRTC or hipRTC, in order of preference.
std::vector<ToolchainSearch::SearchPath> usual_search_paths(Backend backend);

/// Where the loader looks for a library that names no folder of its own.
std::vector<std::string> loader_dirs();

}  // namespace kjit::frontends
