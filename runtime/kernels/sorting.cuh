// What both schedules' sorts share. Each is stable, and sorts the rows of a contiguous matrix.
#pragma once

#include "numbers.cuh"

namespace arrays {

using Long = long long;

/// As in launch/sorting.cpp.
struct SortPass {
  Long rows, length;
  Long offset;  ///< Of the first element of `from`.
  Long number;  ///< From 0. The first pass has no positions to read.
  Long is_descending;
  Long parts, part_length, is_counting;  ///< The CPU's.
};

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

/// An integer in the order of the numbers. Both zeros have one key, and every NaN has the last.
template <class T>
__device__ Bits<T> key_of(T x, bool is_descending) {
  constexpr Bits<T> sign = Bits<T>(1) << (8 * sizeof(T) - 1);
  constexpr Bits<T> ones = sign | (sign - 1);
  Bits<T> key;
  if constexpr (is_integer<T>) {
    key = (Bits<T>(x) & ones) ^ (std::is_signed_v<T> ? sign : 0);
  } else {
    using Raw = std::conditional_t<sizeof(T) == 2, unsigned short, Bits<T>>;
    Raw raw, infinity;
    const T highest_number = to<T>(highest<float>());
    memcpy(&raw, &x, sizeof raw);
    memcpy(&infinity, &highest_number, sizeof infinity);
    const Bits<T> size = raw & (sign - 1);
    const Bits<T> negative = Bits<T>(0) - (Bits<T>(raw) >> (8 * sizeof(T) - 1));
    key = size > infinity ? ones : (sign + ((size ^ negative) - negative)) & ones;
  }
  return key ^ (is_descending ? ones : 0);
}

/// Values, and the positions that they came from if those are wanted.
template <class T, bool HasPositions>
struct Rows {
  T* values;
  Long* positions;

  /// `from` has no positions in the first pass.
  template <class From>
  __device__ void set(Long at, const From& from, Long source, bool is_first) const {
    values[at] = from.values[source];
    if constexpr (HasPositions) positions[at] = is_first ? source : from.positions[source];
  }
  __device__ Rows moved(Long by) const {
    return {values + by, HasPositions ? positions + by : positions};
  }
};

}  // namespace arrays
