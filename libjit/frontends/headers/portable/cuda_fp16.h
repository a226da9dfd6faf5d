#pragma once

#include "../kjit/float16.h"

#define __CUDA_FP16_TYPES_EXIST__

#ifdef KJIT_BACKEND_HIP
__KJIT_FLOAT16_EXTRAS(__half, half)
#else
__KJIT_FLOAT16(__half, half)
using half = __half;
using half2 = __half2;
#endif
using __nv_half = __half;
using nv_half = __half;
