#pragma once

#ifndef __CUDACC_RTC__
__host__ __device__ inline void* operator new(size_t, void* place) noexcept { return place; }
#endif
