// Every header of Thrust starts with its configuration. Some go on to declare functions for the
// host alone, which NVRTC refuses even in a template that nothing uses.
#pragma once

#ifdef __CUDACC_RTC__
#include "/@kjit/toolchain/thrust/detail/config.h"
#include "standard.h"

#undef _CCCL_HOST
#define _CCCL_HOST __host__ __device__
#endif
