// product_gpu.cu's core for float16 and bfloat16 on NVIDIA. The PTX manual gives each lane's part
// of an m16n8k16 product by the lane's group, lane / 4, and its place in the group, lane % 4:
//
//   left    rows group and group + 8; k from 2 * place, and from 2 * place + 8, two each
//   right   column group; the same k
//   sums    rows group and group + 8; columns 2 * place and 2 * place + 1
#pragma once

// Only a product of float16 needs <cuda_fp16.h>, which NVRTC's wheel comes without.
struct __half;

#define SUMS "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
#define MMA_K16(type)                                                       \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type       \
               ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : SUMS                                                       \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

template <class T>
__device__ void mma(float* upper, float* lower, const unsigned (&a)[4], const unsigned (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, __half>) {
    MMA_K16("f16");
  } else {
    MMA_K16("bf16");
  }
#else
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : SUMS
        : "r"(a[2 * h]), "r"(a[2 * h + 1]), "r"(b[h]));
  }
#endif
}

#undef MMA_K16
#undef SUMS

/// The block's warps sit 2 by 4, and each covers its part with products of 16 by 8.
template <class T, int Rows, int Columns, int Depth>
struct TensorCore {
  static_assert(Depth % 16 == 0);
  /// The margin puts a warp's 32 reads in 32 banks.
  template <int Lines>
  struct alignas(16) Tile {
    T values[Lines][Depth + 8];
    __device__ void set(int line, int k, T value) { values[line][k] = value; }
    __device__ unsigned pair(int line, int k) const {
      unsigned bits;
      memcpy(&bits, __builtin_assume_aligned(&values[line][k], 4), sizeof bits);
      return bits;
    }
  };
  static constexpr int own_rows = Rows / 16;
  static constexpr int own_columns = Columns / 16;
  float sums[own_rows][own_columns] = {};

  __device__ static int group() { return threadIdx.x % 32 / 4; }
  __device__ static int place() { return threadIdx.x % 4; }
  __device__ static int first_column(int j) {
    return threadIdx.x / 32 % 4 * (Columns / 4) + j / 2 * 8;
  }
  __device__ static int row(int i) { return threadIdx.x / 128 * (Rows / 2) + i * 8 + group(); }
  __device__ static int column(int j) { return first_column(j) + 2 * place() + j % 2; }

  __device__ void multiply(const Tile<Rows>& a, const Tile<Columns>& b) {
#pragma unroll
    for (int first_k = 0; first_k < Depth; first_k += 16) {
      const int k = first_k + 2 * place();
      unsigned right[own_columns / 2][2];
#pragma unroll
      for (int j = 0; j < own_columns; j += 2) {
        right[j / 2][0] = b.pair(first_column(j) + group(), k);
        right[j / 2][1] = b.pair(first_column(j) + group(), k + 8);
      }
#pragma unroll
      for (int i = 0; i < own_rows; i += 2) {
        const unsigned left[4] = {a.pair(row(i), k), a.pair(row(i + 1), k), a.pair(row(i), k + 8),
                                  a.pair(row(i + 1), k + 8)};
#pragma unroll
        for (int j = 0; j < own_columns; j += 2)
          mma<T>(&sums[i][j], &sums[i + 1][j], left, right[j / 2]);
      }
    }
  }
};

/// Turing has no product of bfloat16.
template <class T, int Rows, int Columns, int Depth>
using CoreFor =
    std::conditional_t<std::is_same_v<T, __half> || (is_narrow<T> && __CUDA_ARCH__ >= 800),
                       TensorCore<T, Rows, Columns, Depth>, ScalarCore<T, Rows, Columns, Depth>>;
