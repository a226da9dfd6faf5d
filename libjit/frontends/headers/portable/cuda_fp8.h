// Storage types that convert. Like NVIDIA's, they saturate to the largest finite number.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#define __CUDA_FP8_TYPES_EXIST__

using __nv_fp8_storage_t = unsigned char;

#define __KJIT_FLOAT8(T, ...)                                                           \
  struct T {                                                                            \
    using __format = __kjit::small_float<__VA_ARGS__>;                                  \
    __nv_fp8_storage_t __x;                                                             \
    T() = default;                                                                      \
    __KJIT_INLINE explicit T(double a) : __x(__format::from(a, __format::largest)) {}   \
    template <class A>                                                                  \
    __KJIT_INLINE explicit T(A a) : __x(__format::from((float)a, __format::largest)) {} \
    template <class A>                                                                  \
    __KJIT_INLINE explicit operator A() const {                                         \
      return A(__format::widen(__x));                                                   \
    }                                                                                   \
  };
__KJIT_FLOAT8(__nv_fp8_e4m3, 4, 3, false)
__KJIT_FLOAT8(__nv_fp8_e5m2, 5, 2)
