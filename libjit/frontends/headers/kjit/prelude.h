// Comes before every CUDA C++ source. It declares only what a CUDA compiler does, and `kjit::`,
// since sources written for bare NVRTC bring their own `int64_t` and the like.
#ifndef __KJIT_PRELUDE
#define __KJIT_PRELUDE

#if defined(__KJIT_COMMAND) && defined(KJIT_BACKEND_HIP)
#include <hip/hip_runtime.h>
#elif defined(KJIT_BACKEND_HIP)
#include "hip_prelude.h"
#elif defined(KJIT_BACKEND_OPENCL)
#include "spirv/prelude.h"
#endif

namespace kjit {

/// What a shape in a specialization becomes.
template <long long... Extents>
struct Shape {
  static constexpr int rank = sizeof...(Extents);

  __host__ __device__ static constexpr long long extent(int axis) {
    const long long extents[] = {Extents..., 1};
    return extents[axis];
  }
  /// In elements, with the last axis contiguous.
  __host__ __device__ static constexpr long long stride(int axis) {
    long long product = 1;
    while (++axis < rank) product *= extent(axis);
    return product;
  }
  __host__ __device__ static constexpr long long size() { return extent(0) * stride(0); }
};

}  // namespace kjit

#endif
