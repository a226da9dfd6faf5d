#pragma once

#define __KJIT_CONVERGED ~0ULL

#include "../../kjit/hip_names.h"
#include "../../kjit/warp_without_masks.h"
