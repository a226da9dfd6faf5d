// What nvcc declares in every source. A source gets it only after it has failed without.
#pragma once

#include <cuda_runtime.h>

#ifndef __CUDACC_RTC__
#include "../kjit/rare_intrinsics.h"

typedef long clock_t;
#endif

// A struct that kernels share with the host may hold the runtime's handles.
#ifndef __DRIVER_TYPES_H__
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct cudaArray* cudaArray_t;
struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
struct cudaExtent {
  size_t width, height, depth;
};
#endif
