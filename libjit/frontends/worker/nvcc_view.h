// Gives a source that failed what nvcc would: its implicit headers, its macros, and no host code.
#pragma once

#include "frontends/worker/attempts.h"

namespace kjit::frontends {

/// Tries again if the failure may be for lack of those, and leaves in `job` what a success took.
/// Otherwise the reply is the one that shows the source's own mistake best.
Reply retry_as_nvcc(const Setup& setup, Job& job, Snapshot& snapshot, Reply failure,
                    const CompileOnce& compile);

}  // namespace kjit::frontends
