#pragma once

#include "../kjit/float16.h"

#define __CUDA_BF16_TYPES_EXIST__

__KJIT_FLOAT16(__nv_bfloat16, bfloat16)
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
