// hipRTC has the runtime built in. Code that asks for it was written for AMD's own wavefronts.
#pragma once

#undef warpSize
#undef __KJIT_LANES
#define __KJIT_LANES __AMDGCN_WAVEFRONT_SIZE

#include "../../kjit/hip_names.h"
