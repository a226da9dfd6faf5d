#pragma once

#include <cuda_fp16.h>

#include "../standard/math.h"

#define ga_long long long
#define ga_ulong unsigned long long

#define KERNEL extern "C" __global__
#define WITHIN_KERNEL __device__
#define GLOBAL_MEM
#define LOCAL_MEM __shared__
#define LOCAL_MEM_ARG
#define GA_DECL_SHARED_PARAM(type, name)
#define GA_DECL_SHARED_BODY(type, name) extern __shared__ type name[];
#define GA_WARP_SIZE warpSize
#define local_barrier() __syncthreads()

#define __KJIT_THREAD(number, axis) threadIdx.axis
#define __KJIT_THREADS(number, axis) blockDim.axis
#define __KJIT_BLOCK(number, axis) blockIdx.axis
#define __KJIT_BLOCKS(number, axis) gridDim.axis
#define __KJIT_SWAP32(word, expected, value) atomicCAS((ga_uint*)word, expected, value)
#define __KJIT_SWAP64(word, expected, value) atomicCAS((ga_ulong*)word, expected, value)

inline __device__ float ga_half2float(ga_half h) { return __half2float(__ushort_as_half(h.data)); }
inline __device__ ga_half ga_float2half(float x) { return {__half_as_ushort(__float2half(x))}; }
