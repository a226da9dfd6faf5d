// The elementwise functions, with NumPy's results. The host has brought the operands to one type
// that the function takes, and converts what it returns. complex.cuh overloads some.
#pragma once

#include "numbers.cuh"
#ifdef KJIT_BACKEND_OPENCL
#include "vector_math.cuh"
#endif

// clang-format off
namespace arrays::functions {

#define UNARY(name, ...) \
  template <class T> __device__ auto name(T x) { return __VA_ARGS__; }
#define BINARY(name, ...) \
  template <class T> __device__ auto name(T x, T y) { return __VA_ARGS__; }
#define WRAPPING(name, op) \
  template <class T> __device__ T name(T x, T y) { \
    if constexpr (is_integer<T>) return T(Wrapping<T>(x) op Wrapping<T>(y)); \
    else return x op y; \
  }
#define FROM_C(name) UNARY(name, ::name(x))
#define ROUNDING(name, c_name) \
  template <class T> __device__ T name(T x) { \
    if constexpr (is_integer<T>) return x; \
    else return ::c_name(x); \
  }

WRAPPING(add, +) WRAPPING(subtract, -) WRAPPING(multiply, *)
BINARY(divide, x / y)
UNARY(positive, x)
UNARY(negative, is_integer<T> ? subtract(T(0), x) : T(-x))
UNARY(square, multiply(x, x))
UNARY(real, x) UNARY(imag, T(0)) UNARY(conj, x)
UNARY(sign, x > T(0) ? T(1) : x < T(0) ? T(-1) : x == x ? T(0) : x)

UNARY(isnan, x != x)
UNARY(isinf, is_float<T> && (x == highest<T>() || x == lowest<T>()))
UNARY(isfinite, !isnan(x) && !isinf(x))
UNARY(signbit, ::copysign(T(1), x) < 0)

BINARY(equal, x == y) BINARY(less, x < y) BINARY(less_equal, x <= y)
// No type holds both of these, so they are compared as they are.
#define MIXED_SIGNS(name, when_negative, when_other_negative) \
  __device__ inline bool name(long long x, unsigned long long y) { return x < 0 ? when_negative : name<unsigned long long>(x, y); } \
  __device__ inline bool name(unsigned long long x, long long y) { return y < 0 ? when_other_negative : name<unsigned long long>(x, y); }
MIXED_SIGNS(equal, false, false) MIXED_SIGNS(less, true, false) MIXED_SIGNS(less_equal, true, false)
// Complex numbers are ordered by their real parts first, and one with a NaN is unordered.
template <class T> __device__ bool less(Complex<T> x, Complex<T> y) {
  return x == x && y == y && (x.real() < y.real() || (x.real() == y.real() && x.imag() < y.imag()));
}
template <class T> __device__ bool less_equal(Complex<T> x, Complex<T> y) { return less(x, y) || x == y; }
template <class T, class U> __device__ bool not_equal(T x, U y) { return !equal(x, y); }
template <class T, class U> __device__ bool greater(T x, U y) { return less(y, x); }
template <class T, class U> __device__ bool greater_equal(T x, U y) { return less_equal(y, x); }

BINARY(maximum, (greater(x, y) | isnan(x)) ? x : y)
BINARY(minimum, (less(x, y) | isnan(x)) ? x : y)
template <class T> __device__ T where(bool condition, T x, T y) { return condition ? x : y; }

BINARY(logical_and, x & y) BINARY(logical_or, x | y) BINARY(logical_xor, x != y) UNARY(logical_not, !x)
BINARY(bitwise_and, x & y) BINARY(bitwise_or, x | y) BINARY(bitwise_xor, x ^ y)
UNARY(bitwise_invert, is_bool<T> ? T(!x) : T(~Wrapping<T>(x)))
BINARY(bitwise_left_shift, Wrapping<T>(y) < 8 * sizeof(T) ? T(Wrapping<T>(x) << y) : T(0))
BINARY(bitwise_right_shift, Wrapping<T>(y) < 8 * sizeof(T) ? T(x >> y) : x < T(0) ? T(-1) : T(0))

FROM_C(sqrt) FROM_C(exp) FROM_C(expm1) FROM_C(log) FROM_C(log1p) FROM_C(log2) FROM_C(log10)
FROM_C(sin) FROM_C(cos) FROM_C(tan) FROM_C(asin) FROM_C(acos) FROM_C(atan)
FROM_C(sinh) FROM_C(cosh) FROM_C(tanh) FROM_C(asinh) FROM_C(acosh) FROM_C(atanh)
BINARY(atan2, ::atan2(x, y)) BINARY(hypot, ::hypot(x, y)) BINARY(copysign, ::copysign(x, y))
BINARY(logaddexp, x == y ? x + T(0.693147180559945309417) : maximum(x, y) + ::log1p(::exp(-::fabs(x - y))))

// `IsQuick` promises that `is_small_angle` holds.
#ifdef KJIT_BACKEND_OPENCL
using vector_math::exp, vector_math::tanh, vector_math::is_small_angle;
#define OF_ANGLE(name) \
  template <bool IsQuick> __device__ float name(float x) { return IsQuick || is_small_angle(x) ? vector_math::name(x) : ::name(x); }
#else
__device__ inline bool is_small_angle(float) { return true; }
#define OF_ANGLE(name) template <bool> __device__ float name(float x) { return ::name(x); }
#endif
OF_ANGLE(sin) OF_ANGLE(cos)

FROM_C(erf) UNARY(rsqrt, 1 / ::sqrt(x))
UNARY(relu, x < T(0) ? T(0) : x)
UNARY(gelu, x * ::erfc(x * T(-0.707106781186547524401)) / 2)
UNARY(silu, x / (1 + exp(-x)))
ROUNDING(floor, floor) ROUNDING(ceil, ceil) ROUNDING(trunc, trunc) ROUNDING(round, rint)

template <class T>
__device__ T abs(T x) {
  if constexpr (is_integer<T>) {
    return x < T(0) ? subtract(T(0), x) : x;
  } else {
    return ::fabs(x);
  }
}

// clang-format on

template <class T>
__device__ T reciprocal(T x) {
  if constexpr (is_integer<T>) {
    return abs(x) == 1 ? x : 0;
  } else {
    return T(1) / x;
  }
}

template <class T>
__device__ T pow(T x, T y) {
  if constexpr (is_integer<T>) {
    T result = 1;
    for (; y > 0; y >>= 1, x = square(x)) result = y & 1 ? multiply(result, x) : result;
    return result;
  } else {
    return ::pow(x, y);
  }
}

/// C's remainder, which has the dividend's sign. No integer division may trap.
template <class T>
__device__ T truncated_remainder(T x, T y) {
  if constexpr (is_integer<T>) {
    return y == 0 || (std::is_signed_v<T> && y == T(-1)) ? 0 : x % y;
  } else {
    return ::fmod(x, y);
  }
}

template <class T>
__device__ bool differ_in_sign(T rest, T divisor) {
  return rest != T(0) && (rest < T(0)) != (divisor < T(0));
}

template <class T>
__device__ T remainder(T x, T y) {
  const T rest = truncated_remainder(x, y);
  if constexpr (is_float<T>) {
    if (rest == 0) return ::copysign(T(0), y);
  }
  return differ_in_sign(rest, y) ? rest + y : rest;
}

template <class T>
__device__ T floor_divide(T x, T y) {
  const T rest = truncated_remainder(x, y);
  if constexpr (is_integer<T>) {
    if (y == 0) return 0;
    return std::is_signed_v<T> && y == T(-1) ? negative(x) : x / y - differ_in_sign(rest, y);
  } else {
    // The quotient is whole but for rounding, and floor(x / y) would disagree with `remainder`.
    const T quotient = (x - rest) / y - T(differ_in_sign(rest, y));
    if (y == 0) return x / y;
    if (quotient == 0) return ::copysign(T(0), x / y);
    const T whole = ::floor(quotient);
    return quotient - whole > T(0.5) ? whole + 1 : whole;
  }
}

/// The one function that takes a narrow type as it is.
template <class T>
__device__ T nextafter(T x, T y) {
  if constexpr (is_float<T>) {
    return ::nextafter(x, y);
  } else {
    const float from = widen(x);
    const float towards = widen(y);
    if (isnan(from) || isnan(towards)) return T(from + towards);
    if (from == towards) return x;
    unsigned short bits;
    memcpy(&bits, &x, sizeof bits);
    bits =
        from == 0 ? (towards < 0 ? 0x8001 : 1) : bits + ((from < towards) == (from > 0) ? 1 : -1);
    memcpy(&x, &bits, sizeof bits);
    return x;
  }
}

// Parts of other operations.

__device__ inline long long _advance(long long x, long long y) { return add(x, y); }

/// A negative index counts from the back. One that nobody could check is kept within the axis.
__device__ inline long long _offset_at(long long index, long long extent, long long stride) {
  return minimum(maximum(index < 0 ? index + extent : index, 0LL), extent - 1) * stride;
}

#undef UNARY
#undef BINARY
#undef WRAPPING
#undef FROM_C
#undef OF_ANGLE
#undef ROUNDING
#undef MIXED_SIGNS

}  // namespace arrays::functions
