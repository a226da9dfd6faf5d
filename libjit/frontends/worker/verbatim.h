// Runs a job on a compiler with nothing of kjit's added, and records the files that it reads.
#pragma once

#include <functional>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// The job's source, name, headers, options and name expressions go to `compile` as they are.
Reply compile_verbatim(const Setup& setup, const Job& job,
                       const std::function<Compilation(const Invocation&)>& compile);

}  // namespace kjit::frontends
