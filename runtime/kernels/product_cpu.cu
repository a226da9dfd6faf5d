// The matrix product with one thread to a block. A block packs a piece of the right factor into
// panels that stay in its L2 cache, and sweeps them with a few rows of the left one, which stay in
// L1. The sums of `Rows` rows by one panel live in vector registers.
#include "product.cuh"

using namespace arrays;

#ifdef __clang__
template <class T, int Lanes>
struct VectorOf {
  typedef T Type __attribute__((ext_vector_type(Lanes), aligned(sizeof(T))));
};
#else
template <class T, int Lanes>
struct VectorOf {
  struct Type {
    T lane[Lanes];
    __device__ void operator+=(Type other) {
      for (int l = 0; l < Lanes; ++l) lane[l] += other.lane[l];
    }
    __device__ friend Type operator*(T scale, Type v) {
      for (int l = 0; l < Lanes; ++l) v.lane[l] *= scale;
      return v;
    }
  };
};
#endif

#ifdef KJIT_BACKEND_OPENCL
// OpenCL's own. Its compilers don't all contract a product and a sum.
#define VECTOR_FMA(T, lanes)                           \
  __attribute__((const)) VectorOf<T, lanes>::Type fma( \
      VectorOf<T, lanes>::Type, VectorOf<T, lanes>::Type, VectorOf<T, lanes>::Type)
VECTOR_FMA(float, 4);
VECTOR_FMA(float, 8);
VECTOR_FMA(float, 16);
VECTOR_FMA(double, 2);
VECTOR_FMA(double, 4);
VECTOR_FMA(double, 8);
#define ADD_PRODUCT(sum, scale, vector) sum = fma(Vector(scale), vector, sum)
#else
#define ADD_PRODUCT(sum, scale, vector) sum += scale * vector
#endif

template <class T>
struct Piece {
  T* panels;
  Long first_k, depth, first_column, columns;
};

/// `Count` neighbours. Reading all before writing any is what lets them move as vectors.
template <int Count, class To, class From>
__device__ void copy_run(To* to, const From* from) {
  To run[Count];
  unrolled<Count>([&](int l) { run[l] = widen(from[l]); });
  unrolled<Count>([&](int l) { to[l] = run[l]; });
}

/// Panel by panel, each as `depth` rows of `Width`. Columns past the end are zero.
template <int Width, int Lanes, bool IsAlong, class T>
__device__ void pack(const Matrix<T>& b, const Piece<Wide<T>>& piece) {
  const T* const corner = b.data + piece.first_k * b.along + piece.first_column * b.across;
  const Long whole = b.across == 1 ? piece.columns / Width * Width : 0;
  for (Long k = 0; k < piece.depth; ++k) {
    for (Long j = 0; j < whole; j += Width) {
      for (int v = 0; v < Width; v += Lanes)
        copy_run<Lanes>(piece.panels + j * piece.depth + k * Width + v,
                        corner + k * b.along + j + v);
    }
  }
  for (Long j = whole; j < tiles_in(piece.columns, Width) * Width; j += Lanes) {
    Wide<T>* const to = piece.panels + j / Width * Width * piece.depth + j % Width;
    const T* const from = corner + j * b.across;
    Long k = 0;
    // A square is read by lines and written by rows, which becomes a transposition in registers.
    for (; IsAlong && b.along == 1 && j + Lanes <= piece.columns && k + 4 <= piece.depth; k += 4) {
      Wide<T> square[Lanes][4];
      unrolled<Lanes>([&](int l) { copy_run<4>(square[l], from + l * b.across + k); });
      unrolled<4>(
          [&](int d) { unrolled<Lanes>([&](int l) { to[(k + d) * Width + l] = square[l][d]; }); });
    }
    for (; k < piece.depth; ++k) {
      for (int l = 0; l < Lanes; ++l)
        to[k * Width + l] = j + l < piece.columns ? widen(from[k * b.along + l * b.across]) : 0;
    }
  }
}

/// Where `Lanes` pixels read for one tap is worked out once, for all the channels.
template <int Width, int Lanes, bool, class T>
__device__ void pack(const Patches<T>& b, const Piece<Wide<T>>& piece) {
  const int taps = b.taps();
  const Long size = b.channel_size();
  for (Long j = 0; j < tiles_in(piece.columns, Width) * Width; j += Lanes) {
    typename Patches<T>::Line lines[Lanes];
    for (int l = 0; l < Lanes; ++l) lines[l] = b.line(piece.first_column + j + l);
    Wide<T>* const column = piece.panels + j / Width * Width * piece.depth + j % Width;

    for (int first = 0; first < taps && first < piece.depth; ++first) {
      const auto reach = b.reach(int((piece.first_k + first) % taps));
      int offsets[Lanes];
      int low = highest<int>();
      int high = lowest<int>();
      for (int l = 0; l < Lanes; ++l) {
        offsets[l] = j + l < piece.columns ? b.offset(lines[l], reach) : -1;
        low = offsets[l] >= 0 && offsets[l] - l < low ? offsets[l] - l : low;
        high = offsets[l] >= 0 && offsets[l] - l > high ? offsets[l] - l : high;
      }
      const Long last_channel = (piece.first_k + piece.depth - 1) / taps;
      Long channel = (piece.first_k + first) / taps;
      for (Long k = first; k < piece.depth; k += taps, ++channel) {
        Wide<T> run[Lanes];
        const Long start = channel * size + low;
        if (low == high && start >= 0 && start + Lanes <= (last_channel + 1) * size) {
          copy_run<Lanes>(run, b.data + start);
          unrolled<Lanes>([&](int l) { run[l] = offsets[l] >= 0 ? run[l] : 0; });
        } else {
          for (int l = 0; l < Lanes; ++l)
            run[l] = offsets[l] >= 0 ? widen(b.data[channel * size + offsets[l]]) : 0;
        }
        copy_run<Lanes>(column + k * Width, run);
      }
    }
  }
}

/// A few rows of the left factor, packed in the order of its memory. Those past the end repeat the
/// last.
template <class Sum, int Rows, bool IsAlong>
struct LeftRows {
  /// Across k, it takes several times `Rows` to use whole cache lines.
  static constexpr int count = IsAlong ? Rows : 4 * Rows;
  static constexpr int pitch =
      1024 + 16;  // The deepest piece, and a margin against cache conflicts.

  __device__ Sum& at(int row, Long k) {
    return IsAlong ? values[row * pitch + k] : values[k * count + row];
  }

  template <class T>
  __device__ void pack(const Matrix<T>& a, Long first_row, Long rows, Long first_k, Long depth) {
    const T* const corner = a.data + a.line(first_row) + first_k * a.along;
    if (!IsAlong && a.across == 1 && rows >= count) {
      for (Long k = 0; k < depth; ++k) copy_run<count>(&at(0, k), corner + k * a.along);
      return;
    }
    const auto line = [&](int i) { return corner + a.line(i < rows ? i : rows - 1); };
    const Long whole = IsAlong && a.along == 1 ? depth / 16 * 16 : 0;
    for (Long k = 0; k < whole; k += 16) {
      for (int i = 0; i < count; ++i) copy_run<16>(&at(i, k), line(i) + k);
    }
    // With k inside, the compiler would take a second to vectorize a loop for each row.
    for (Long k = whole; k < depth; ++k) {
      for (int i = 0; i < count; ++i) at(i, k) = widen(line(i)[k * a.along]);
    }
  }

  alignas(64) Sum values[count * pitch];
};

/// Between pieces of k, the sums wait in `partial`: `c` itself, unless that would round them.
template <class T, bool IsConvolution, int Activation, bool LeftIsAlong, bool RightIsAlong,
          int Lanes, int Rows, int Vectors>
__global__ void product_cpu(const Problem p, const T* a, const T* b, const T* bias, T* c,
                            Wide<T>* partial) {
  using Sum = Wide<T>;
  using Vector = typename VectorOf<Sum, Lanes>::Type;
  constexpr int width = Lanes * Vectors;
  extern __shared__ __align__(64) char memory[];
  LeftRows<Sum, Rows, LeftIsAlong> left;

  const Long across = tiles_in(p.n, p.tile_columns);
  const Long down = tiles_in(p.m, p.tile_rows);
  const Long n = p.n;
  for (Long tile = blockIdx.x; tile < across * down * p.batches[0] * p.batches[1];
       tile += gridDim.x) {
    const Long batch = tile / (across * down);
    const Long first_row = tile % down * p.tile_rows;
    const Long end_row = min(first_row + p.tile_rows, p.m);
    const Long first_column = tile / down % across * p.tile_columns;
    const Long columns = min(p.tile_columns, n - first_column);
    const Matrix<T> a_lines{start_of(a, p.a, p, batch), p.a.row, p.a.column};
    const Finish<T, Activation> finish(bias, p, batch);

    for (Long first_k = 0; first_k < p.k; first_k += p.tile_depth) {
      const Long depth = min(p.tile_depth, p.k - first_k);
      const bool is_last = first_k + depth == p.k;
      const bool is_plain = !is_last || (!is_narrow<T> && Activation == 0 && bias == nullptr);
      Sum* const panels = reinterpret_cast<Sum*>(memory);
      pack<width, Lanes, RightIsAlong>(right_factor<IsConvolution>(b, p, batch),
                                       Piece<Sum>{panels, first_k, depth, first_column, columns});

      for (Long row = first_row; row < end_row; row += Rows) {
        const Long rows = min(Long(Rows), end_row - row);
        const int packed_row = LeftIsAlong ? 0 : int((row - first_row) % left.count);
        if (packed_row == 0) left.pack(a_lines, row, end_row - row, first_k, depth);
        for (Long j = 0; j < columns; j += width) {
          Vector sums[Rows * Vectors];
          unrolled<Rows * Vectors>([&](int s) { sums[s] = Vector{}; });
          const Vector* panel = reinterpret_cast<const Vector*>(panels + j * depth);
          for (Long k = 0; k < depth; ++k, panel += Vectors) {
            unrolled<Rows>([&](int i) {
              const Sum scale = left.at(packed_row + i, k);
              unrolled<Vectors>(
                  [&](int v) { ADD_PRODUCT(sums[i * Vectors + v], scale, panel[v]); });
            });
          }

          const Long corner = (batch * p.m + row) * n + first_column + j;
          if (is_plain && rows == Rows && j + width <= columns) {
            const auto place = [&](int s) {
              return reinterpret_cast<Vector*>(partial + corner + s / Vectors * n) + s % Vectors;
            };
            if (first_k != 0) unrolled<Rows * Vectors>([&](int s) { sums[s] += *place(s); });
            unrolled<Rows * Vectors>([&](int s) { *place(s) = sums[s]; });
            continue;
          }
          alignas(64) Sum spilled[Rows * width];
          unrolled<Rows * Vectors>([&](int s) { reinterpret_cast<Vector*>(spilled)[s] = sums[s]; });
          const int count = int(min(Long(width), columns - j));
          for (int i = 0; i < rows; ++i) {
            Sum* const line = spilled + i * width;
            const Long at = corner + i * n;
            for (int l = 0; l < (first_k != 0 ? count : 0); ++l) line[l] += partial[at + l];
            for (int l = 0; l < (is_last ? 0 : count); ++l) partial[at + l] = line[l];
            for (int l = 0; l < (is_last ? count : 0); ++l)
              c[at + l] = finish(line[l], row + i, first_column + j + l);
          }
        }
      }
    }
  }
}
