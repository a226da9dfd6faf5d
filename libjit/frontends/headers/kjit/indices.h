// `threadIdx` and its like, over the back end's `__KJIT_AXIS`. They are objects with properties,
// not macros, so that a user's own `blockDim` can hide them.
#pragma once

#define __KJIT_INDEX(name, opencl)                                                         \
  namespace __kjit {                                                                       \
  struct name##_type {                                                                     \
    __declspec(property(get = get_x)) unsigned x;                                          \
    __declspec(property(get = get_y)) unsigned y;                                          \
    __declspec(property(get = get_z)) unsigned z;                                          \
    static __device__ unsigned get_x() { return __KJIT_AXIS(opencl, __hip_##name, 0, x); } \
    static __device__ unsigned get_y() { return __KJIT_AXIS(opencl, __hip_##name, 1, y); } \
    static __device__ unsigned get_z() { return __KJIT_AXIS(opencl, __hip_##name, 2, z); } \
    __device__ operator uint3() const { return make_uint3(get_x(), get_y(), get_z()); }    \
    __device__ operator dim3() const { return {get_x(), get_y(), get_z()}; }               \
  };                                                                                       \
  }                                                                                        \
  static constexpr __device__ __kjit::name##_type name{};

__KJIT_INDEX(threadIdx, local_id)
__KJIT_INDEX(blockIdx, group_id)
__KJIT_INDEX(blockDim, local_size)
__KJIT_INDEX(gridDim, group_count)
