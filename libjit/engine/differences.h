#pragma once

#include <string>
#include <vector>

#include "cache/tier.h"
#include "engine/query.h"

namespace kjit::engine {

/// One sentence for each thing that keeps a stored entry from serving a request.
std::vector<std::string> differences(const Query& query, const cache::Entry& entry,
                                     cache::Tier& tier, bool any_compiler);

}  // namespace kjit::engine
