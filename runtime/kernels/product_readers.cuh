// How the threads of product_gpu.cu bring a factor's tiles into registers, in packs.
#pragma once

#include "operands.cuh"
#include "product.cuh"

namespace arrays {

constexpr int threads = 256;

/// A thread's part of a tile. Each pack runs along k if `IsAlong`, and otherwise across the lines,
/// whichever is contiguous in the factor.
template <class T, int Lines, int Depth, bool IsAlong, int MostInAPack>
struct Share {
  static constexpr int size = Lines * Depth / threads;
  static constexpr int width = size < MostInAPack ? size : MostInAPack;
  static constexpr int count = size / width;
  Pack<T, width> packs[count];

  /// Where a pack starts in the tile.
  __device__ static int line(int e) { return IsAlong ? far(e) : near(); }
  __device__ static int depth(int e) { return IsAlong ? near() : far(e); }

  template <class Tile>
  __device__ void write(Tile& tile) const {
#pragma unroll
    for (int e = 0; e < count; ++e) tile.set(line(e), depth(e), packs[e]);
  }

 private:
  static constexpr int abreast = (IsAlong ? Depth : Lines) / width;
  __device__ static int near() { return threadIdx.x % abreast * width; }
  __device__ static int far(int e) { return threadIdx.x / abreast + e * (threads / abreast); }
};

/// Reads shares of the lines from `first`, one depth after another. `rest` is what is left of k,
/// and zeros stand for what lies beyond it. Lines from `end` on are arbitrary, since no sum of
/// theirs is stored.
template <class Factor, int Lines, int Depth, bool IsAlong>
class Reader;

template <class T, int Lines, int Depth, bool IsAlong>
class Reader<Matrix<T>, Lines, Depth, IsAlong> {
  using Own = Share<T, Lines, Depth, IsAlong, 16 / sizeof(T)>;
  using Packed = Pack<T, Own::width>;

 public:
  Own share;

  __device__ Reader(const Matrix<T>& matrix, Long first, Long end)
      : step_(IsAlong ? matrix.along : matrix.across), leap_(Depth * matrix.along) {
    const int lines = int(min(end - first, Long(Lines)));
    lines_in_a_pack_ = lines - Own::line(0);
    is_packed_ = step_ == 1 && (IsAlong ? matrix.across : matrix.along) % Own::width == 0 &&
                 (IsAlong || lines % Own::width == 0) &&
                 reinterpret_cast<unsigned long long>(matrix.data) % sizeof(Packed) == 0;
#pragma unroll
    for (int e = 0; e < Own::count; ++e) {
      const Long line = first + (Own::line(e) < lines ? Own::line(e) : 0);
      next_[e] = matrix.data + matrix.line(line) + Own::depth(e) * matrix.along;
    }
  }

  __device__ void read(int rest) {
    if (is_packed_ && rest == Depth) {
#pragma unroll
      for (int e = 0; e < Own::count; ++e)
        share.packs[e] = *reinterpret_cast<const Packed*>(next_[e]);
    } else {
#pragma unroll
      for (int e = 0; e < Own::count; ++e) {
        const int inside = IsAlong                ? rest - Own::depth(e)
                           : Own::depth(e) < rest ? lines_in_a_pack_
                                                  : 0;
        Packed pack;
        const T* at = next_[e];
#pragma unroll
        for (int l = 0; l < Own::width; ++l, at += step_)
          pack.lane[l] = l < inside ? *at : to<T>(0.0F);
        share.packs[e] = pack;
      }
    }
#pragma unroll
    for (int e = 0; e < Own::count; ++e) next_[e] += leap_;
  }

 private:
  const Long step_;  ///< Within a pack.
  const Long leap_;
  int lines_in_a_pack_;
  bool is_packed_;  ///< Whether every pack is contiguous and aligned.
  const T* next_[Own::count];
};

/// Neighbouring patches need not be neighbours in memory, so these are read one by one.
template <class T, int Lines, int Depth, bool IsAlong>
class Reader<Patches<T>, Lines, Depth, IsAlong> {
  using Own = Share<T, Lines, Depth, IsAlong, 1>;

 public:
  Own share;

  __device__ Reader(const Patches<T>& patches, Long first, Long end) : patches_(patches) {
#pragma unroll
    for (int e = 0; e < Own::count; ++e)
      lines_[e] = patches.line(min(first + Own::line(e), end - 1));
  }

  __device__ void read(int rest) {
#pragma unroll
    for (int e = 0; e < Own::count; ++e) {
      const int depth = Own::depth(e);
      share.packs[e] = {depth < rest ? patches_.at(lines_[e], k_ + depth) : to<T>(0.0F)};
    }
    k_ += Depth;
  }

 private:
  const Patches<T> patches_;
  typename Patches<T>::Line lines_[Own::count];
  Long k_ = 0;
};

}  // namespace arrays
