// hipRTC has the runtime built in. Code that asks for it was written for AMD's own wavefronts.
#ifndef __KJIT_HIP_RUNTIME
#define __KJIT_HIP_RUNTIME

// ROCm 7.2 dropped this macro. Of the two ballots, clang has only the one of the target's width,
// which an option can change.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if __has_builtin(__builtin_amdgcn_ballot_w32)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif

#undef warpSize
#undef __KJIT_LANES
#define __KJIT_LANES __AMDGCN_WAVEFRONT_SIZE
static constexpr int warpSize = __KJIT_LANES;  // In ROCm 7 its own is not a constant.

#include "../../kjit/hip_names.h"

#endif
