// The matrix product by blocks of 256 threads. A block stages `Depth` values of `Rows` and of
// `Columns` lines in shared memory, and reads the next ones into registers while it multiplies.
#include "product.cuh"

using namespace arrays;

constexpr int threads = 256;

/// Each of 16 by 16 threads takes pairs of neighbouring lines, 32 apart.
template <class T, int Rows, int Columns, int Depth>
struct ScalarCore {
  template <int Lines>
  struct alignas(16) Tile {
    Wide<T> values[Depth][Lines + 2];
    __device__ void set(int line, int k, T value) { values[k][line] = widen(value); }
  };
  static constexpr int own_rows = Rows / 16;
  static constexpr int own_columns = Columns / 16;
  Wide<T> sums[own_rows][own_columns] = {};

  __device__ static int row(int i) { return i / 2 * 32 + threadIdx.x / 16 * 2 + i % 2; }
  __device__ static int column(int j) { return j / 2 * 32 + threadIdx.x % 16 * 2 + j % 2; }

  __device__ void multiply(const Tile<Rows>& a, const Tile<Columns>& b) {
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
#pragma unroll
      for (int i = 0; i < own_rows; ++i) {
#pragma unroll
        for (int j = 0; j < own_columns; ++j)
          sums[i][j] += a.values[k][row(i)] * b.values[k][column(j)];
      }
    }
  }
};

#if defined(KJIT_BACKEND_CUDA) && __CUDA_ARCH__ >= 750
#include "tensor_core.cuh"
#else
template <class T, int Rows, int Columns, int Depth>
using CoreFor = ScalarCore<T, Rows, Columns, Depth>;
#endif

/// A thread's share of one factor's tile, on its way to shared memory. Neighbouring threads read
/// along k, or else across the lines, whichever is contiguous.
template <class T, class Factor, int Lines, int Depth, bool IsAlong>
struct Stage {
  static constexpr int count = Lines * Depth / threads;
  typename Factor::Line lines[count];
  T values[count];

  __device__ static int line(int e) {
    return IsAlong ? (e * threads + threadIdx.x) / Depth : threadIdx.x % Lines;
  }
  __device__ static int depth(int e) {
    return IsAlong ? threadIdx.x % Depth : (e * threads + threadIdx.x) / Lines;
  }

  /// Lines past the end repeat the last, and their sums are never stored.
  __device__ Stage(const Factor& factor, Long first, Long end) {
#pragma unroll
    for (int e = 0; e < count; ++e) lines[e] = factor.line(min(first + line(e), end - 1));
  }
  __device__ void read(const Factor& factor, Long first_k, Long end_k) {
#pragma unroll
    for (int e = 0; e < count; ++e) {
      const Long k = first_k + depth(e);
      values[e] = k < end_k ? factor.at(lines[e], k) : to<T>(0.0F);
    }
  }
  template <class Tile>
  __device__ void write(Tile& tile) const {
#pragma unroll
    for (int e = 0; e < count; ++e) tile.set(line(e), depth(e), values[e]);
  }
};

template <class T, bool IsConvolution, int Activation, bool LeftIsAlong, bool RightIsAlong,
          int Rows, int Columns, int Depth>
__global__ void __launch_bounds__(threads)
    product_gpu(const Problem p, const T* a, const T* b, const T* bias, T* c, Wide<T>*) {
  using Core = CoreFor<T, Rows, Columns, Depth>;
  __shared__ typename Core::template Tile<Rows> a_tile;
  __shared__ typename Core::template Tile<Columns> b_tile;

  const Long across = tiles_in(p.n, Columns);
  const Long down = tiles_in(p.m, Rows);
  for (Long tile = blockIdx.x; tile < across * down * p.batches[0] * p.batches[1];
       tile += gridDim.x) {
    const Long batch = tile / (across * down);
    const Long first_row = tile % down * Rows;
    const Long first_column = tile / down % across * Columns;
    const Matrix<T> left{start_of(a, p.a, p, batch), p.a.row, p.a.column};
    const auto right = right_factor<IsConvolution>(b, p, batch);
    Stage<T, Matrix<T>, Rows, Depth, LeftIsAlong> a_stage(left, first_row, p.m);
    Stage<T, std::remove_const_t<decltype(right)>, Columns, Depth, RightIsAlong> b_stage(
        right, first_column, p.n);

    Core core;
    a_stage.read(left, 0, p.k);
    b_stage.read(right, 0, p.k);
    for (Long k = 0; k < p.k; k += Depth) {
      a_stage.write(a_tile);
      b_stage.write(b_tile);
      __syncthreads();
      a_stage.read(left, k + Depth, p.k);
      b_stage.read(right, k + Depth, p.k);
      core.multiply(a_tile, b_tile);
      __syncthreads();
    }

    const Finish<T, Activation> finish(bias, p, batch);
#pragma unroll
    for (int i = 0; i < Core::own_rows; ++i) {
#pragma unroll
      for (int j = 0; j < Core::own_columns; ++j) {
        const Long row = first_row + Core::row(i);
        const Long column = first_column + Core::column(j);
        if (row < p.m && column < p.n)
          c[(batch * p.m + row) * p.n + column] = finish(core.sums[i][j], row, column);
      }
    }
  }
}
