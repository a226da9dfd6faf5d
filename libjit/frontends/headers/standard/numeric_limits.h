#pragma once

#include "float.h"
#include "math.h"
#include "type_traits.h"

// clang-format off
namespace std {

template <class _T, bool = is_integral_v<_T>> struct __limits { static constexpr bool is_specialized = false; };

template <class _T> struct __limits<_T, true> {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_signed = is_signed_v<_T>;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, is_iec559 = false;
  static constexpr int radix = 2, digits = is_same_v<_T, bool> ? 1 : 8 * int(sizeof(_T)) - is_signed, digits10 = digits * 30103 / 100000;
  static constexpr _T max() noexcept { return _T(~0ULL >> (64 - digits)); }
  static constexpr _T min() noexcept { return is_signed ? _T(-1 - (long long)max()) : _T(0); }
  static constexpr _T lowest() noexcept { return min(); }
  static constexpr _T epsilon() noexcept { return 0; }
  static constexpr _T infinity() noexcept { return 0; }
  static constexpr _T quiet_NaN() noexcept { return 0; }
};

#define __KJIT_REAL_LIMITS(T, prefix, round_trip_digits) \
  template <> struct __limits<T, false> { \
    static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_signed = true; \
    static constexpr bool has_infinity = true, has_quiet_NaN = true, is_iec559 = true; \
    static constexpr int radix = 2, digits = prefix##_MANT_DIG, digits10 = prefix##_DIG, max_digits10 = round_trip_digits; \
    static constexpr int min_exponent = prefix##_MIN_EXP, max_exponent = prefix##_MAX_EXP; \
    static constexpr T max() noexcept { return prefix##_MAX; } \
    static constexpr T min() noexcept { return prefix##_MIN; } \
    static constexpr T lowest() noexcept { return -max(); } \
    static constexpr T epsilon() noexcept { return prefix##_EPSILON; } \
    static constexpr T denorm_min() noexcept { return min() * epsilon(); } \
    static constexpr T infinity() noexcept { return INFINITY; } \
    static constexpr T quiet_NaN() noexcept { return NAN; } \
  };
__KJIT_REAL_LIMITS(float, FLT, 9)
__KJIT_REAL_LIMITS(double, DBL, 17)

template <class _T> struct numeric_limits : __limits<remove_cv_t<_T>> {};

}  // namespace std
// clang-format on
