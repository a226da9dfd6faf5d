// The includes that a source starts with can be precompiled once for any values of its defines.
#pragma once

#include <optional>
#include <string>

#include "frontends/protocol.h"

namespace kjit::frontends {

struct LeadingIncludes {
  std::string lines;  ///< Each `#include <...>`, on a line of its own.
  std::string rest;   ///< The source with spaces in their place.
};

/// Nothing if there are none, or if the job puts anything but its defines before them.
std::optional<LeadingIncludes> split_leading_includes(const Job& job);

}  // namespace kjit::frontends
