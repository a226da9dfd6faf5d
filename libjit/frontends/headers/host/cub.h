// In place of one of CUB's device-wide algorithms, which launch kernels from the host.
#pragma once

#ifdef __CUDACC_RTC__
#include <cub/cub.cuh>
#endif
