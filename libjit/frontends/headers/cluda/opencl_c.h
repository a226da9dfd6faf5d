#pragma once

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define ga_long long
#define ga_ulong unsigned long

#define KERNEL __kernel
#define WITHIN_KERNEL
#define GLOBAL_MEM __global
#define LOCAL_MEM __local
#define LOCAL_MEM_ARG __local
#define GA_DECL_SHARED_PARAM(type, name) , __local type* name
#define GA_DECL_SHARED_BODY(type, name)
#define GA_WARP_SIZE 1  // No threads are promised to run in step.
#define local_barrier() barrier(CLK_LOCAL_MEM_FENCE)

#define __KJIT_THREAD(number, axis) get_local_id(number)
#define __KJIT_THREADS(number, axis) get_local_size(number)
#define __KJIT_BLOCK(number, axis) get_group_id(number)
#define __KJIT_BLOCKS(number, axis) get_num_groups(number)
#define __KJIT_SWAP32 atomic_cmpxchg
#define __KJIT_SWAP64 atom_cmpxchg

static inline float ga_half2float(ga_half h) { return vload_half(0, (const half*)&h.data); }
static inline ga_half ga_float2half(float x) {
  ga_half h;
  vstore_half_rte(x, 0, (half*)&h.data);
  return h;
}
