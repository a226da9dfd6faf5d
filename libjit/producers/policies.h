// The policies that several producers share.
#pragma once

#include "actions/action.h"

namespace kjit::producers {

/// For what users ask a compiler for: a template's compile, or a link.
inline constexpr actions::Policy compile_policy{.other_tool_may_serve = true,
                                                .can_be_forbidden = true,
                                                .runs_compiler = true,
                                                .counts_misses = true,
                                                .counts_results_in = &Stats::compiles};

/// A device build is how an OpenCL driver loads a binary. So it is never forbidden, and only the
/// device's own driver will do.
inline constexpr actions::Policy device_build_policy{
    .runs_compiler = true, .counts_hits = false, .counts_results_in = &Stats::device_builds};

}  // namespace kjit::producers
