// The variables that a worker starts with. They shape its output, so they are in its revision.
#pragma once

#include <string>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// A compiler gets almost nothing, so that no variable changes its output unseen. An OpenCL driver
/// needs the host's settings to find the same device, and a verbatim tool gets those that it reads.
/// The ones that matter are in their identities.
std::vector<std::string> worker_environment(const Setup& setup,
                                            const std::vector<std::string>& tool_variables,
                                            const std::string& scratch);

}  // namespace kjit::frontends
