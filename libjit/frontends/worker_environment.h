// The variables that a worker starts with. They shape its output, so they are in its revision.
#pragma once

#include <string>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// A compiler gets almost nothing, so that no variable changes its output unseen. An OpenCL driver
/// needs the host's settings to find the same device, and those that matter are in its identity.
std::vector<std::string> worker_environment(Compiler compiler,
                                            const std::vector<std::string>& hosts,
                                            const std::string& scratch);

}  // namespace kjit::frontends
