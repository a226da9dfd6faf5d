// The matrix product by blocks of 256 threads. A block stages `Depth` values of `Rows` and of
// `Columns` lines in shared memory, and reads the next ones into registers while it multiplies. If
// two copies of the tiles fit, each step needs only one barrier.
#include "product_readers.cuh"

using namespace arrays;

#ifdef KJIT_BACKEND_OPENCL
constexpr int shared_bytes = 32 << 10;  // The least that a device may have.
#else
constexpr int shared_bytes = 48 << 10;  // The most that CUDA gives static variables.
#endif

/// Each of 16 by 16 threads takes runs of up to four neighbouring lines.
template <class T, int Rows, int Columns, int Depth>
struct ScalarCore {
  template <int Lines, bool IsAlong>
  struct alignas(16) Tile {
    Wide<T> values[Depth][Lines + 4];

    template <int Width>
    __device__ void set(int line, int k, const Pack<T, Width>& pack) {
#pragma unroll
      for (int l = 0; l < Width; ++l)
        (IsAlong ? values[k + l][line] : values[k][line + l]) = widen(pack.lane[l]);
    }
  };
  static constexpr int own_rows = Rows / 16;
  static constexpr int own_columns = Columns / 16;
  Wide<T> sums[own_rows][own_columns] = {};

  template <int Own>
  __device__ static int line(int i, int thread) {
    constexpr int run = Own < 4 ? Own : 4;
    return (i / run * 16 + thread) * run + i % run;
  }
  // A warp is 4 by 8 threads, so it reads no more of either tile than the banks give at once.
  __device__ static int row(int i) {
    return line<own_rows>(i, threadIdx.x / 64 * 4 + threadIdx.x / 8 % 4);
  }
  __device__ static int column(int j) {
    return line<own_columns>(j, threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8);
  }

  template <class Left, class Right>
  __device__ void multiply(const Left& a, const Right& b) {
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

/// Where the sums leave room, two blocks share a multiprocessor, and each hides the other's waits.
template <class T, int Rows, int Columns>
constexpr int blocks_at_once = sizeof(Wide<T>[Rows][Columns]) <= (64 << 10) ? 2 : 1;

template <class T, bool IsConvolution, int Activation, bool LeftIsAlong, bool RightIsAlong,
          int Rows, int Columns, int Depth>
__global__ void __launch_bounds__(threads, (blocks_at_once<T, Rows, Columns>))
    product_gpu(const Problem p, const T* a, const T* b, const T* bias, T* c, Wide<T>*) {
  using Core = CoreFor<T, Rows, Columns, Depth>;
  using LeftTile = typename Core::template Tile<Rows, LeftIsAlong>;
  using RightTile = typename Core::template Tile<Columns, RightIsAlong>;
  constexpr int copies = 2 * (sizeof(LeftTile) + sizeof(RightTile)) <= shared_bytes ? 2 : 1;
  __shared__ LeftTile a_tiles[copies];
  __shared__ RightTile b_tiles[copies];

  const Long across = tiles_in(p.n, Columns);
  const Long down = tiles_in(p.m, Rows);
  for (Long tile = blockIdx.x; tile < across * down * p.batches[0] * p.batches[1];
       tile += gridDim.x) {
    const Long batch = tile / (across * down);
    const Long first_row = tile % down * Rows;
    const Long first_column = tile / down % across * Columns;
    const Matrix<T> left{start_of(a, p.a, p, batch), p.a.row, p.a.column};
    auto right = right_factor<IsConvolution>(b, p, batch);
    Reader<Matrix<T>, Rows, Depth, LeftIsAlong> a_reader(left, first_row, p.m);
    Reader<decltype(right), Columns, Depth, RightIsAlong> b_reader(right, first_column, p.n);

    Core core;
    const auto read = [&](Long rest) {
      a_reader.read(int(min(rest, Long(Depth))));
      b_reader.read(int(min(rest, Long(Depth))));
    };
    read(p.k);
    int turn = 0;
    for (Long rest = p.k - Depth; rest > -Depth; rest -= Depth, turn ^= copies - 1) {
      a_reader.share.write(a_tiles[turn]);
      b_reader.share.write(b_tiles[turn]);
      if (rest > 0) read(rest);
      __syncthreads();
      core.multiply(a_tiles[turn], b_tiles[turn]);
      if constexpr (copies == 1) __syncthreads();
    }
    __syncthreads();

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
