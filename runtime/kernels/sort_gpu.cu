// A merge sort. The first pass sorts tiles, and each later one merges pairs of runs, a tile of
// results at a time. Both work on keys in shared memory, and then move the values that those name.
#include "sorting.cuh"

using namespace arrays;

constexpr int threads = 256;
constexpr int share = 8;  // A thread's part of a tile.
constexpr int tile_size = threads * share;
constexpr int tiles_in_a_turn = 4;

/// Two neighbouring sorted runs.
template <class Index>
struct Runs {
  Index start, middle, end;

  /// Where the left run stands when the results before `first` have been taken. Ties go left.
  template <class KeyAt>
  __device__ Index split(Index first, KeyAt key) const {
    Index left = max(start, first - (end - middle));
    for (Index most = min(first, middle); left < most;) {
      const Index guess = (left + most) / 2;
      const bool is_taken = key(guess) <= key(middle + first - guess - 1);
      left = is_taken ? guess + 1 : left;
      most = is_taken ? most : guess;
    }
    return left;
  }
};

/// A key, and the place in the tile where it started.
template <class Key>
struct Item {
  Key key;
  int slot;
};

/// The gaps put the threads' shares in different banks. A merge reads a little past the end.
template <class Key>
struct Tile {
  static constexpr int room = tile_size + tile_size / 32 + share;
  Key keys[room];
  int slots[room];

  __device__ static int place(int at) { return at + (at >> 5); }
  __device__ Item<Key> operator[](int at) const { return {keys[place(at)], slots[place(at)]}; }
  __device__ void set(int at, Item<Key> item) {
    keys[place(at)] = item.key;
    slots[place(at)] = item.slot;
  }

  __device__ void replace(const Item<Key> (&own)[share]) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < share; ++k) set(threadIdx.x * share + k, own[k]);
    __syncthreads();
  }

  /// Each thread names the runs that its share lies in. Past their end, the results are arbitrary.
  __device__ void merge(const Runs<int>& runs) {
    const int first = min(int(threadIdx.x) * share, runs.end);
    int left = runs.split(first, [&](int at) { return (*this)[at].key; });
    int right = runs.middle + first - left;
    Item<Key> own[share], left_item = (*this)[left], right_item = (*this)[right];
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const bool takes_left =
          right >= runs.end || (left < runs.middle && left_item.key <= right_item.key);
      own[k] = takes_left ? left_item : right_item;
      left += takes_left;
      right += !takes_left;
      const Item<Key> next = (*this)[takes_left ? left : right];
      left_item = takes_left ? next : left_item;
      right_item = takes_left ? right_item : next;
    }
    replace(own);
  }
};

/// A tile is cut into segments of a power of two: one for each short row, or one part of a long
/// row. The padding has the last key, and stays last because the sort is stable.
template <class Key, class To, class From>
__device__ void sort_tiles(const SortPass& pass, Tile<Key>& tile, const To& to, const From& from) {
  int shift = 0;
  while (1 << shift < min(pass.length, Long(tile_size))) ++shift;
  const int segment = 1 << shift;
  const Long across = (pass.length + tile_size - 1) / tile_size;
  const Long rows_in_a_tile = tile_size >> shift;

  for (Long number = blockIdx.x; number / across * rows_in_a_tile < pass.rows;
       number += gridDim.x) {
    const Long first_row = number / across * rows_in_a_tile;
    const Long first_column = number % across * tile_size;
    const int rows = int(min(pass.rows - first_row, rows_in_a_tile));
    const int columns = int(min(pass.length - first_column, Long(segment)));
    const auto is_inside = [&](int slot) {
      return slot >> shift < rows && (slot & (segment - 1)) < columns;
    };
    const auto* const values = from.values + first_row * pass.length + first_column;
#pragma unroll
    for (int k = 0; k < share; ++k) {
      const int slot = k * threads + int(threadIdx.x);
      const int at = (slot >> shift) * columns + (slot & (segment - 1));
      tile.set(slot, {is_inside(slot) ? key_of(values[at], pass.is_descending) : ~Key(0), slot});
    }
    __syncthreads();

    // An odd-even transposition sort, which stays in registers.
    Item<Key> own[share];
#pragma unroll
    for (int k = 0; k < share; ++k) own[k] = tile[threadIdx.x * share + k];
#pragma unroll
    for (int round = 0; round < share; ++round) {
#pragma unroll
      for (int k = 1 + round % 2; k < share; k += 2) {
        const Item<Key> low = own[k - 1], high = own[k];
        const bool swaps = (k & (segment - 1)) != 0 && high.key < low.key;
        own[k - 1] = swaps ? high : low;
        own[k] = swaps ? low : high;
      }
    }
    tile.replace(own);
    for (int run = share; run < segment; run *= 2) {
      const int start = int(threadIdx.x) * share & -(2 * run);
      tile.merge({start, start + run, start + 2 * run});
    }

#pragma unroll 1
    for (int slot = threadIdx.x; slot < tile_size; slot += threads) {
      if (!is_inside(slot)) continue;
      const auto column_of = [&](int at) { return first_column + (at & (segment - 1)); };
      const Long row = (first_row + (slot >> shift)) * pass.length;
      to.moved(row).set(column_of(slot), from.moved(row), column_of(tile[slot].slot), true);
    }
    __syncthreads();
  }
}

/// The pieces of two runs that make one tile of results. All count from the start of the row.
struct Pieces {
  Long row, first, left, left_end, right;
  int size;

  __device__ int left_size() const { return int(left_end - left); }
  __device__ Long source(int slot) const {
    return slot < left_size() ? left + slot : right + (slot - left_size());
  }
};

/// A bisection in global memory is slow, so a block does those of several tiles side by side.
template <class Key, class To, class From>
__device__ void merge_runs(const SortPass& pass, Tile<Key>& tile, const To& to, const From& from) {
  __shared__ Pieces all_pieces[tiles_in_a_turn];
  const Long run = Long(tile_size) << (pass.number - 1);
  const Long across = (pass.length + tile_size - 1) / tile_size;
  const Long tiles = pass.rows * across;

  for (Long turn = Long(blockIdx.x) * tiles_in_a_turn; turn < tiles;
       turn += Long(gridDim.x) * tiles_in_a_turn) {
    if (const int t = threadIdx.x / 2; t < tiles_in_a_turn && turn + t < tiles) {
      const Long row = (turn + t) / across * pass.length;
      const Long first = (turn + t) % across * tile_size;
      const Long start = first & -(2 * run);
      const Runs<Long> runs{start, min(start + run, pass.length),
                            min(start + 2 * run, pass.length)};
      const Long end = min(first + tile_size, runs.end);
      const bool finds_end = threadIdx.x % 2 == 1;
      const Long left = runs.split(finds_end ? end : first, [&](Long at) {
        return key_of(from.values[row + at], pass.is_descending);
      });
      Pieces& pieces = all_pieces[t];
      if (finds_end) {
        pieces.left_end = left;
      } else {
        pieces.row = row, pieces.first = first, pieces.size = int(end - first);
        pieces.left = left, pieces.right = runs.middle + first - left;
      }
    }
    __syncthreads();
    for (int t = 0; t < min(Long(tiles_in_a_turn), tiles - turn); ++t) {
      const Pieces pieces = all_pieces[t];
      const auto row = from.moved(pieces.row);
      Key keys[share];
#pragma unroll
      for (int k = 0; k < share; ++k) {
        const int slot = min(k * threads + int(threadIdx.x), pieces.size - 1);
        keys[k] = key_of(row.values[pieces.source(slot)], pass.is_descending);
      }
#pragma unroll
      for (int k = 0; k < share; ++k) {
        const int slot = k * threads + int(threadIdx.x);
        tile.set(slot, {keys[k], slot});
      }
      __syncthreads();
      tile.merge({0, pieces.left_size(), pieces.size});
#pragma unroll
      for (int k = 0; k < share; ++k) {
        const int slot = k * threads + int(threadIdx.x);
        if (slot < pieces.size)
          to.moved(pieces.row).set(pieces.first + slot, row, pieces.source(tile[slot].slot), false);
      }
      __syncthreads();
    }
  }
}

template <class T, bool HasPositions, bool IsMerging>
__global__ void __launch_bounds__(threads, 4)
    sort_gpu(const SortPass pass, const T* from_values, const Long* from_positions, T* to_values,
             Long* to_positions) {
  __shared__ Tile<Bits<T>> tile;
  const Rows<T, HasPositions> from{const_cast<T*>(from_values) + pass.offset,
                                   const_cast<Long*>(from_positions)};
  const Rows<T, HasPositions> to{to_values, to_positions};
  if constexpr (IsMerging) {
    merge_runs(pass, tile, to, from);
  } else {
    sort_tiles(pass, tile, to, from);
  }
}
