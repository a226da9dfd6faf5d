// A merge sort. The first pass sorts tiles in shared memory with a bitonic network, and each later
// one merges pairs of runs.
#include "sorting.cuh"

using namespace arrays;

constexpr int threads = 256;
constexpr int tile_size = 1024;
constexpr int merged_by_a_thread = 8;

/// A tile is cut into segments of a power of two: one for each short row, or one part of a long
/// row.
template <class To, class From>
__device__ void sort_tiles(const SortPass& pass, const To& to, const From& from) {
  using Key = decltype(key_of(*to.values, false));
  __shared__ Key keys[tile_size];
  __shared__ int slots[tile_size];
  int segment = 1;
  while (segment < tile_size && segment < pass.length) segment *= 2;
  const Long in_a_row = (pass.length + segment - 1) / segment;
  const Long in_a_tile = tile_size / segment;

  for (Long first = blockIdx.x * in_a_tile; first < pass.rows * in_a_row;
       first += gridDim.x * in_a_tile) {
    const auto row_of = [&](int slot) { return (first + slot / segment) / in_a_row; };
    const auto column_of = [&](int slot) {
      return (first + slot / segment) % in_a_row * segment + slot % segment;
    };
    const auto is_inside = [&](int slot) {
      return row_of(slot) < pass.rows && column_of(slot) < pass.length;
    };
#pragma unroll 1
    for (int k = 0; k < tile_size / threads; ++k) {
      const int slot = k * threads + int(threadIdx.x);
      keys[slot] = is_inside(slot)
                       ? key_of(from.values[row_of(slot) * pass.length + column_of(slot)],
                                pass.is_descending)
                       : ~Key(0);
      slots[slot] = slot;  // It breaks ties, so the sort is stable and the padding stays last.
    }
    for (int size = 2; size <= segment; size *= 2) {
      for (int gap = size / 2; gap > 0; gap /= 2) {
        __syncthreads();
        for (int k = 0; k < tile_size / threads / 2; ++k) {
          const int pair = k * threads + int(threadIdx.x);
          const int low = 2 * pair - (pair & (gap - 1));
          const int high = low + gap;
          const Key low_key = keys[low], high_key = keys[high];
          const int low_slot = slots[low], high_slot = slots[high];
          const bool is_in_order =
              low_key < high_key || (low_key == high_key && low_slot < high_slot);
          if (is_in_order == (size == segment || (low & size) == 0)) continue;
          keys[low] = high_key, keys[high] = low_key;
          slots[low] = high_slot, slots[high] = low_slot;
        }
      }
    }
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < tile_size / threads; ++k) {
      const int slot = k * threads + int(threadIdx.x);
      if (!is_inside(slot)) continue;
      const Long row = row_of(slot) * pass.length;
      to.moved(row).set(column_of(slot), from.moved(row), column_of(slot) - slot + slots[slot],
                        true);
    }
    __syncthreads();
  }
}

/// Each thread finds by bisection where its results start in the two runs.
template <class To, class From>
__device__ void merge_runs(const SortPass& pass, const To& all_to, const From& all_from) {
  const Long run = Long(tile_size) << (pass.number - 1);
  const Long in_a_row = (pass.length + merged_by_a_thread - 1) / merged_by_a_thread;
  for (Long item = Long(blockIdx.x) * threads + threadIdx.x; item < pass.rows * in_a_row;
       item += Long(gridDim.x) * threads) {
    const auto to = all_to.moved(item / in_a_row * pass.length);
    const auto from = all_from.moved(item / in_a_row * pass.length);
    const auto key = [&](Long at) { return key_of(from.values[at], pass.is_descending); };
    const Long first = item % in_a_row * merged_by_a_thread;
    const Long start = first & -(2 * run);
    const Long middle = min(start + run, pass.length);
    const Long end = min(start + 2 * run, pass.length);

    Long left = max(start, first - (end - middle));
    for (Long most = min(first, middle); left < most;) {
      const Long guess = (left + most) / 2;
      if (key(guess) <= key(middle + first - guess - 1)) {
        left = guess + 1;
      } else {
        most = guess;
      }
    }
    Long right = middle + first - left;
    for (Long at = first; at < min(first + merged_by_a_thread, end); ++at) {
      const bool takes_left = right == end || (left < middle && key(left) <= key(right));
      to.set(at, from, takes_left ? left++ : right++, false);
    }
  }
}

template <class T, bool HasPositions, bool IsMerging>
__global__ void sort_gpu(const SortPass pass, const T* from_values, const Long* from_positions,
                         T* to_values, Long* to_positions) {
  const Rows<T, HasPositions> from{const_cast<T*>(from_values) + pass.offset,
                                   const_cast<Long*>(from_positions)};
  const Rows<T, HasPositions> to{to_values, to_positions};
  if constexpr (IsMerging) {
    merge_runs(pass, to, from);
  } else {
    sort_tiles(pass, to, from);
  }
}
