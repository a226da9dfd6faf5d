// A radix sort, a byte at a time from the lowest, with one thread to a block.
#include "sorting.cuh"

using namespace arrays;

constexpr int digits = 256;
constexpr Long longest_to_insert = 48;

template <class T>
__device__ void count_digits(Long* counts, const T* values, Long first, Long end, int shift,
                             bool is_descending) {
  for (int d = 0; d < digits; ++d) counts[d] = 0;
  for (Long i = first; i < end; ++i) ++counts[key_of(values[i], is_descending) >> shift & 255];
}

template <class To, class From>
__device__ void distribute(const To& to, const From& from, Long* places, Long first, Long end,
                           int shift, bool is_descending) {
  for (Long i = first; i < end; ++i)
    to.set(places[key_of(from.values[i], is_descending) >> shift & 255]++, from, i, shift == 0);
}

template <class To, class From>
__device__ void insert_each(const To& to, const From& from, Long length, bool is_descending) {
  for (Long i = 0; i < length; ++i) {
    const auto key = key_of(from.values[i], is_descending);
    Long at = i;
    for (; at > 0 && key_of(to.values[at - 1], is_descending) > key; --at)
      to.set(at, to, at - 1, false);
    to.set(at, from, i, true);
  }
}

/// A row in one part goes through all its passes at once, between `to` and `spare`. With several
/// parts, each pass is a launch that counts, and then one that moves.
template <class T, bool HasPositions>
__global__ void sort_cpu(const SortPass pass, const T* from_values, const Long* from_positions,
                         T* to_values, Long* to_positions, T* spare_values, Long* spare_positions,
                         Long* all_counts) {
  using Writable = Rows<T, HasPositions>;
  const bool is_descending = pass.is_descending != 0;
  const bool is_whole = pass.parts == 1;
  Long places[digits];

  for (Long tile = blockIdx.x; tile < pass.rows * pass.parts; tile += gridDim.x) {
    const Long row = tile / pass.parts;
    const Long first = tile % pass.parts * pass.part_length;
    const Long end = min(first + pass.part_length, pass.length);
    Writable from =
        Writable{const_cast<T*>(from_values) + pass.offset, const_cast<Long*>(from_positions)}
            .moved(row * pass.length);
    const Writable last = Writable{to_values, to_positions}.moved(row * pass.length);
    const Writable spare = Writable{spare_values, spare_positions}.moved(row * pass.length);
    if (pass.length <= longest_to_insert) {
      insert_each(last, from, pass.length, is_descending);
      continue;
    }
    for (int byte = int(pass.number); byte < (is_whole ? int(sizeof(T)) : pass.number + 1);
         ++byte) {
      if (is_whole || pass.is_counting)
        count_digits(places, from.values, first, end, 8 * byte, is_descending);
      if (pass.is_counting) {
        for (int d = 0; d < digits; ++d) all_counts[tile * digits + d] = places[d];
        break;
      }
      Long before = 0;
      for (int d = 0; d < digits; ++d) {
        for (Long part = row * pass.parts; part < (row + 1) * pass.parts; ++part) {
          const Long count = is_whole ? places[d] : all_counts[part * digits + d];
          if (part == tile) places[d] = before;
          before += count;
        }
      }
      const bool uses_spare = is_whole && (sizeof(T) - byte) % 2 == 0;
      const Writable to{uses_spare ? spare.values : last.values,
                        uses_spare ? spare.positions : last.positions};
      distribute(to, from, places, first, end, 8 * byte, is_descending);
      from = to;
    }
  }
}
