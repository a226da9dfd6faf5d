// Maps the names of standard headers to kjit's stand-ins for them.
#pragma once

#include <string_view>

namespace kjit::frontends {

/// The embedded header that serves an included name. For most it is the name itself.
std::string_view stand_in_for(std::string_view name);

/// The file of frontends/headers/host/ that has what kernels get from a host header in passing.
std::string_view stand_in_for_host_header(std::string_view name);

}  // namespace kjit::frontends
