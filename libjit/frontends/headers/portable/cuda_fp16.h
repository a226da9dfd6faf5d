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
using __nv_half2 = __half2;
using nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
