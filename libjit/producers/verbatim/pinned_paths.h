// Decides which of a call's paths shape its output. Such a path is *pinned*: the result serves only
// calls that have the same one. docs/run.md states these rules for users.
#pragma once

#include "producers/verbatim/path_map.h"

namespace kjit::verbatim {

/// Those that can be told from the call. They go in its key.
std::vector<Path> pinned_by_call(const Call& call, const PathMap& map);

/// Those that only the compile shows. They become conditions of its entry.
std::vector<Path> pinned_by_result(const Call& call, const PathMap& map,
                                   const frontends::Reply& reply);

}  // namespace kjit::verbatim
