// A binary search, for `searchsorted`.
#pragma once

#include "functions.cuh"
#include "operands.cuh"

namespace arrays {

/// The order of sorting, in which NaN comes last.
template <class T>
__device__ bool precedes(T x, T y) {
  if constexpr (is_complex<T>) {
    const int x_nans = 2 * functions::isnan(x.real()) + functions::isnan(x.imag());
    const int y_nans = 2 * functions::isnan(y.real()) + functions::isnan(y.imag());
    if (x_nans != y_nans) return x_nans < y_nans;
    return precedes(x.real(), y.real()) ||
           (!precedes(y.real(), x.real()) && precedes(x.imag(), y.imag()));
  } else {
    return widen(x) < widen(y) || (functions::isnan(widen(y)) && !functions::isnan(widen(x)));
  }
}

template <class T>
__device__ long long insertion_point(const T* sorted, long long count, long long stride, T value,
                                     bool is_right) {
  long long first = 0;
  while (count > 0) {
    const long long half = count / 2;
    const T middle = load(sorted + (first + half) * stride);
    const bool is_beyond = is_right ? !precedes(value, middle) : precedes(middle, value);
    first += is_beyond ? half + 1 : 0;
    count = is_beyond ? count - half - 1 : half;
  }
  return first;
}

}  // namespace arrays
