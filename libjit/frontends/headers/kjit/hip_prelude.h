// What hipRTC's built-in header needs, to take CUDA C++. The worker has renamed some of that
// header's names, such as `min` to `__hip_min`.
#pragma once

#pragma clang force_cuda_host_device begin

// clang-format off
#include "clang_common.h"
#include "hip_math.h"
#include "directed_conversions.h"
#include "float16_conversions.h"
__KJIT_FLOAT16_CONVERSIONS(__half, half)
// clang-format on

#define __KJIT_AXIS(opencl, hip, number, letter) hip.letter
#include "indices.h"

#define __KJIT_ASSERT(...) \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))

__KJIT_INLINE void __trap() { __builtin_trap(); }

// Templates yield to the version that sources for old cards define themselves.
#define __KJIT_ATOMIC_ADD(T)                       \
  template <class = void>                          \
  __KJIT_INLINE T atomicAdd(T* address, T value) { \
    return __hip_atomicAdd(address, value);        \
  }
__KJIT_ATOMIC_ADD(int)
__KJIT_ATOMIC_ADD(unsigned)
__KJIT_ATOMIC_ADD(unsigned long)
__KJIT_ATOMIC_ADD(unsigned long long)
__KJIT_ATOMIC_ADD(float)
__KJIT_ATOMIC_ADD(double)

using cudaTextureObject_t = hipTextureObject_t;

namespace __kjit {

__KJIT_INLINE int lane() { return (int)__lane_id(); }

/// A wavefront runs in step, so no mask makes a thread wait.
struct warp_words {
  unsigned word;
  __KJIT_INLINE warp_words(unsigned long long, unsigned own) : word(own) {}
  __KJIT_INLINE unsigned long long lanes() const { return __ballot(true); }
  __KJIT_INLINE unsigned operator[](int from) const {
    return (unsigned)__builtin_amdgcn_ds_bpermute(from * 4, (int)word);
  }
};
__KJIT_INLINE unsigned long long vote(unsigned long long, bool predicate) {
  return __ballot(predicate);
}
__KJIT_INLINE void sync_warp(unsigned long long = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace __kjit

// CUDA code takes a warp to be 32 threads, so a wavefront of 64 is two warps.
// <hip/hip_runtime.h> undoes this for code that was written for AMD.
#define warpSize 32
#define __KJIT_LANES 32
#define __KJIT_CONVERGED ~0ULL
#include "warp.h"

// HIP aligns these to 32 bytes, and CUDA to 16. A struct has one layout on every back end.
#include "vectors.h"
#define double4 __kjit_double4
#define long4 __kjit_long4
#define ulong4 __kjit_ulong4
#define longlong4 __kjit_longlong4
#define ulonglong4 __kjit_ulonglong4
#define make_double4 __kjit_make_double4
#define make_long4 __kjit_make_long4
#define make_ulong4 __kjit_make_ulong4
#define make_longlong4 __kjit_make_longlong4
#define make_ulonglong4 __kjit_make_ulonglong4
__KJIT_VECTOR4(double, double)
__KJIT_VECTOR4(long, long)
__KJIT_VECTOR4(ulong, unsigned long)
__KJIT_VECTOR4(longlong, long long)
__KJIT_VECTOR4(ulonglong, unsigned long long)

#ifdef __KJIT_HIP_SOURCE
#include "../hip/hip/hip_runtime.h"
#endif
