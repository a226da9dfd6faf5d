// A template argument such as `Float` or `f32` means a dtype, unless the source declares that name.
#pragma once

#include <functional>

#include "frontends/jobs.h"

namespace kjit::frontends {

/// Whether the request has such an argument, and the text that was compiled has that name in it.
bool may_have_own_names(const Request& request, const Reply& reply);

/// Asks the compiler which of them the source declares: globally, or in a namespace around the
/// entry. `job` and `reply` are of a compile that took them all for dtypes.
OwnNames find_own_names(const Request& request, const Job& job, const Reply& reply,
                        const std::function<Reply(const Job&)>& run);

}  // namespace kjit::frontends
