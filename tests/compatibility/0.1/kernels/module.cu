// It also holds kjit to the macros and headers that kernels see.
#include <cstdint>

#if KJIT_VERSION < 100 || KJIT_BACKEND_CUDA + KJIT_BACKEND_HIP + KJIT_BACKEND_OPENCL != 1
#error A macro is gone.
#endif
static_assert(sizeof KJIT_TARGET > 1);

struct Pair {
  int32_t first, second;
};
__constant__ int32_t offset = 10;

__global__ void mix(int32_t* out, Pair pair, uint32_t u, float f, double d, const int32_t* maybe) {
  extern __shared__ int32_t staged[];
  staged[0] = offset + pair.first + pair.second + u + int32_t(f + d);
  *out = staged[0] + (maybe != nullptr ? *maybe : 0);
}
