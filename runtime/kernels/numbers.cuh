// Kinds of numbers, and NumPy's conversions between them.
#pragma once

#include <complex>
#include <limits>
#include <type_traits>

namespace arrays {

template <class T>
using Complex = std::complex<T>;

template <class T>
constexpr bool is_bool = std::is_same_v<T, bool>;
template <class T>
constexpr bool is_integer = std::is_integral_v<T>;
template <class T>
constexpr bool is_float = std::is_floating_point_v<T>;
template <class T>
constexpr bool is_complex = std::is_same_v<T, Complex<float>> || std::is_same_v<T, Complex<double>>;
/// float16, bfloat16 and float8, which are computed with as float.
template <class T>
constexpr bool is_narrow = !is_integer<T> && !is_float<T> && !is_complex<T>;

template <class T>
using Wide = std::conditional_t<is_narrow<T>, float, T>;
/// Where an integer's arithmetic wraps around, and is never undefined.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

template <class T>
__device__ Wide<T> widen(T x) {
  return static_cast<Wide<T>>(x);
}

template <class To, class From>
__device__ To to(From x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_narrow<From>) {
    return to<To>(widen(x));
  } else if constexpr (is_bool<To>) {
    return x != From(0);
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return To(x);
  } else if constexpr (is_complex<To>) {
    return To(to<typename To::value_type>(x));
  } else if constexpr (is_complex<From>) {
    return to<To>(x.real());
  } else if constexpr (is_narrow<To> && std::is_same_v<From, double>) {
    // Rounding to odd on the way makes the two roundings act as one.
    const float near = static_cast<float>(x);
    const unsigned bits = __float_as_uint(near) - (fabs(near) > fabs(x));
    return To(near == x || x != x ? near : __uint_as_float(bits | 1));
  } else if constexpr (is_narrow<To>) {
    return To(static_cast<float>(x));
  } else if constexpr (is_float<From> && is_integer<To>) {
    // Through a signed type, so that a small negative number wraps around as on the host.
    if (sizeof(To) == 8 && !std::is_signed_v<To> && x >= 0) return static_cast<To>(x);
    return sizeof(To) < 4 || std::is_same_v<To, int> ? static_cast<To>(static_cast<int>(x))
                                                     : static_cast<To>(static_cast<long long>(x));
  } else {
    return static_cast<To>(x);
  }
}

/// A loop that every compiler unrolls, so that what it indexes can stay in registers.
template <int Count, class Body>
__device__ void unrolled(Body body) {
  if constexpr (Count > 0) {
    unrolled<Count - 1>(body);
    body(std::integral_constant<int, Count - 1>());
  }
}

/// The ends of a type's order.
template <class T>
__device__ T highest() {
  if constexpr (is_complex<T>) {
    return {highest<typename T::value_type>(), highest<typename T::value_type>()};
  } else {
    return is_float<T> ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
  }
}
template <class T>
__device__ T lowest() {
  if constexpr (is_integer<T>) {
    return std::numeric_limits<T>::min();
  } else {
    return -highest<T>();
  }
}

}  // namespace arrays
