// CUDA's built-ins, on OpenCL's. A function declared here without a body either has the mangled
// name of an OpenCL built-in, or starts with `__kjit_` and is replaced by one of the worker's
// passes.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__  // Everything is inlined.
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __KJIT_PURE __attribute__((const))

// Clang takes the source for HIP. <hip/hip_runtime.h> says so again.
#ifndef __KJIT_HIP_SOURCE
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#endif

#pragma clang force_cuda_host_device begin

typedef __SIZE_TYPE__ size_t;

#include "../clang_common.h"
#include "../vectors.h"

__KJIT_VECTORS(char, signed char)
__KJIT_VECTORS(uchar, unsigned char)
__KJIT_VECTORS(short, short)
__KJIT_VECTORS(ushort, unsigned short)
__KJIT_VECTORS(int, int)
__KJIT_VECTORS(uint, unsigned)
__KJIT_VECTORS(long, long)
__KJIT_VECTORS(ulong, unsigned long)
__KJIT_VECTORS(longlong, long long)
__KJIT_VECTORS(ulonglong, unsigned long long)
__KJIT_VECTORS(float, float)
__KJIT_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

namespace __kjit {

__KJIT_PURE size_t local_id(unsigned) __asm__("_Z12get_local_idj");
__KJIT_PURE size_t group_id(unsigned) __asm__("_Z12get_group_idj");
__KJIT_PURE size_t local_size(unsigned) __asm__("_Z14get_local_sizej");
__KJIT_PURE size_t group_count(unsigned) __asm__("_Z14get_num_groupsj");
__attribute__((convergent)) void barrier(unsigned) __asm__("_Z7barrierj");
void memory_fence(unsigned) __asm__("_Z9mem_fencej");
constexpr unsigned local_and_global = 3;

}  // namespace __kjit

#define __KJIT_AXIS(opencl, hip, number, letter) (unsigned)opencl(number)
#include "../indices.h"
static constexpr int warpSize = 32;

__KJIT_INLINE void __syncthreads() { __kjit::barrier(__kjit::local_and_global); }
__KJIT_INLINE void __threadfence_block() { __kjit::memory_fence(__kjit::local_and_global); }
__KJIT_INLINE void __threadfence() { __threadfence_block(); }
__KJIT_INLINE void __threadfence_system() { __threadfence_block(); }

extern "C" int printf(const char*, ...);
extern "C" void __kjit_trap();
__KJIT_INLINE void __trap() { __kjit_trap(); }

#define __KJIT_ASSERT(...)                                                                        \
  ((__VA_ARGS__) ? (void)0                                                                        \
                 : (printf("%s:%d: block [%u,%u,%u], thread [%u,%u,%u]: assertion `%s` failed\n", \
                           __FILE__, __LINE__, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x,   \
                           threadIdx.y, threadIdx.z, #__VA_ARGS__),                               \
                    __kjit_trap()))

__KJIT_INLINE void* memcpy(void* to, const void* from, size_t size) {
  if (__builtin_constant_p(size)) return __builtin_memcpy(to, from, size);
  for (size_t i = 0; i < size; ++i) ((char*)to)[i] = ((const char*)from)[i];
  return to;
}
__KJIT_INLINE void* memset(void* to, int value, size_t size) {
  for (size_t i = 0; i < size; ++i) ((char*)to)[i] = (char)value;
  return to;
}

// Each needs those before it.
// clang-format off
#include "math.h"
#include "intrinsics.h"
#include "atomics.h"
#include "builtins.h"
#include "warp.h"
// clang-format on
