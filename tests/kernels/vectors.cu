#include "check.cuh"

#define LAYOUT(name, size)                                                    \
  static_assert(sizeof(name##1) == size && alignof(name##1) == size);         \
  static_assert(sizeof(name##2) == 2 * size && alignof(name##2) == 2 * size); \
  static_assert(sizeof(name##3) == 3 * size && alignof(name##3) == size);     \
  static_assert(sizeof(name##4) == 4 * size && alignof(name##4) == (size < 4 ? 4 * size : 16));

// clang-format off
LAYOUT(char, 1) LAYOUT(uchar, 1) LAYOUT(short, 2) LAYOUT(ushort, 2) LAYOUT(int, 4) LAYOUT(uint, 4)
LAYOUT(long, 8) LAYOUT(ulong, 8) LAYOUT(longlong, 8) LAYOUT(ulonglong, 8) LAYOUT(float, 4) LAYOUT(double, 8)
    // clang-format on

    SELF_CHECK(check) {
  __shared__ float4 tile[2];
  tile[one] = make_float4(1, 2, 3, 4 * one);
  __syncthreads();
  const double4 wide = make_double4(tile[one].w, 0, 0, one);
  const uchar3 colour = make_uchar3(255 * one, 2, 3);
  const dim3 block = blockDim;
  const uint3 thread = threadIdx;
  CHECK(thread.x == threadIdx.x && thread.z == 0);
  CHECK(wide.x + wide.w == 5 && colour.x + colour.z == 258 && block.x == 64 && gridDim.x == 2);
}
