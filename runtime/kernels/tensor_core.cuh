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

#define LOAD_2(layout)                                                             \
  asm volatile("ldmatrix.sync.aligned.m8n8.x2" layout ".shared.b16 {%0,%1}, [%2];" \
               : "=r"(to[0]), "=r"(to[1])                                          \
               : "r"(from)                                                         \
               : "memory")
#define LOAD_4(layout)                                                                   \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" layout ".shared.b16 {%0,%1,%2,%3}, [%4];" \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                      \
               : "r"(from)                                                               \
               : "memory")

/// The block's warps sit 2 by 4, and each covers its part with products of 16 by 8.
template <class T, int Rows, int Columns, int Depth>
struct TensorCore {
  static_assert(Depth % 16 == 0);
  /// It has its factor's layout. The margin spreads 8 rows of 16 bytes over all the banks.
  template <int Lines, bool IsAlong>
  struct alignas(16) Tile {
    T values[IsAlong ? Lines : Depth][(IsAlong ? Depth : Lines) + 8];

    template <class Packed>
    __device__ void set(int line, int k, const Packed& pack) {
      *reinterpret_cast<Packed*>(IsAlong ? &values[line][k] : &values[k][line]) = pack;
    }

    /// Gives each lane its part of `Count` squares of 8 by 8, which cover 16 of k. For `ldmatrix`,
    /// each 8 lanes name the rows of one square.
    template <int Count>
    __device__ void load(unsigned (&to)[Count], int line, int k) const {
      const int square = threadIdx.x / 8 % Count;
      const int row = threadIdx.x % 8;
      line += square % (Count / 2) * 8;
      k += square / (Count / 2) * 8;
      const unsigned from =
          __cvta_generic_to_shared(IsAlong ? &values[line + row][k] : &values[k + row][line]);
      if constexpr (Count == 4 && IsAlong) LOAD_4("");
      if constexpr (Count == 4 && !IsAlong) LOAD_4(".trans");
      if constexpr (Count == 2 && IsAlong) LOAD_2("");
      if constexpr (Count == 2 && !IsAlong) LOAD_2(".trans");
    }
  };
  static constexpr int own_rows = Rows / 16;
  static constexpr int own_columns = Columns / 16;
  float sums[own_rows][own_columns] = {};

  __device__ static int first_row(int i) { return threadIdx.x / 128 * (Rows / 2) + i * 8; }
  __device__ static int first_column(int j) {
    return threadIdx.x / 32 % 4 * (Columns / 4) + j / 2 * 8;
  }
  __device__ static int row(int i) { return first_row(i) + threadIdx.x % 32 / 4; }
  __device__ static int column(int j) { return first_column(j) + threadIdx.x % 4 * 2 + j % 2; }

  template <class Left, class Right>
  __device__ void multiply(const Left& a, const Right& b) {
#pragma unroll
    for (int k = 0; k < Depth; k += 16) {
      unsigned right[own_columns / 2][2];
#pragma unroll
      for (int j = 0; j < own_columns; j += 2) b.load(right[j / 2], first_column(j), k);
#pragma unroll
      for (int i = 0; i < own_rows; i += 2) {
        unsigned left[4];
        a.load(left, first_row(i), k);
#pragma unroll
        for (int j = 0; j < own_columns; j += 2)
          mma<T>(&sums[i][j], &sums[i + 1][j], left, right[j / 2]);
      }
    }
  }
};

#undef LOAD_2
#undef LOAD_4

/// Turing has no product of bfloat16.
template <class T, int Rows, int Columns, int Depth>
using CoreFor =
    std::conditional_t<std::is_same_v<T, __half> || (is_narrow<T> && __CUDA_ARCH__ >= 800),
                       TensorCore<T, Rows, Columns, Depth>, ScalarCore<T, Rows, Columns, Depth>>;
