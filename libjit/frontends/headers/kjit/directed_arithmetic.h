// Arithmetic that rounds towards zero or an infinity. A fused multiply-add gives the sign of the
// nearest result's error, on operands that are scaled so that it can't underflow. Floats go by way
// of doubles, since rounding twice in one direction is the same as rounding once.
#pragma once

#include "directed_conversions.h"

namespace __kjit {

/// What `a + b` lacks of the exact sum.
__KJIT_INLINE double sum_error(double a, double b) {
#pragma clang fp contract(off)
  const double larger = fabs(a) >= fabs(b) ? a : b;
  return (fabs(a) >= fabs(b) ? b : a) - ((a + b) - larger);
}

/// Numbers that cancel give -0 when rounding down.
template <rounding Mode>
__KJIT_INLINE double sum(double a, double b) {
#pragma clang fp contract(off)
  const double nearest = Mode == rounding::rd ? -(-a - b) : a + b;
  return directed<Mode>(nearest, -sum_error(a, b));
}

template <rounding Mode>
__KJIT_INLINE double product(double a, double b) {
  int scale_a = 0, scale_b = 0;
  const double x = frexp(a, &scale_a), y = frexp(b, &scale_b);
  return directed<Mode>(a * b, fma(-x, y, ldexp(a * b, -scale_a - scale_b)));
}

template <rounding Mode>
__KJIT_INLINE double quotient(double a, double b) {
  int scale_a = 0, scale_b = 0;
  const double x = frexp(a, &scale_a), y = frexp(b, &scale_b);
  return directed<Mode>(a / b, fma(ldexp(a / b, scale_b - scale_a), y, -x) * y);
}

template <rounding Mode>
__KJIT_INLINE double root(double a) {
  const int scale = a < 1 ? 256 : -256;
  const double scaled = ldexp(sqrt(a), scale);
  return directed<Mode>(sqrt(a), fma(scaled, scaled, -ldexp(a, 2 * scale)));
}

/// The error is found by the method of Boldo and Muller.
template <rounding Mode>
__KJIT_INLINE double fused(double a, double b, double c) {
#pragma clang fp contract(off)
  if (a == 0 || b == 0) return sum<Mode>(a * b, c);
  if (c == 0) return product<Mode>(a, b);
  const double nearest = Mode == rounding::rd ? -fma(-a, b, -c) : fma(a, b, c);
  if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return nearest;
  if (isinf(nearest)) return directed<Mode>(nearest, nearest);

  int scale_a = 0, scale_b = 0, scale_c = 0;
  const double x = frexp(a, &scale_a), y = frexp(b, &scale_b), z = frexp(c, &scale_c);
  // This far apart, only the smaller term's sign counts.
  constexpr int far = 200;
  const int gap = scale_c - scale_a - scale_b;
  if (gap > far) return directed<Mode>(nearest, -x * y);
  const double addend = ldexp(z, max(gap, -far));
  const double high = x * y, low = fma(x, y, -high);
  const double tail = addend + low;
  const double lacking =
      ((high + tail) - ldexp(nearest, -scale_a - scale_b)) + sum_error(high, tail);
  return directed<Mode>(nearest, -(lacking + sum_error(addend, low)));
}

}  // namespace __kjit

// clang-format off
#define __KJIT_DIRECTED(mode, Real, name, parameters, function, ...) \
  __KJIT_YIELDING Real name##_##mode parameters { \
    return __kjit::converted<Real, __kjit::rounding::mode>(__kjit::function<__kjit::rounding::mode>(__VA_ARGS__)); \
  }
#define __KJIT_DIRECTED_ARITHMETIC(mode, Real, letter, fused_name) \
  __KJIT_DIRECTED(mode, Real, __##letter##add, (Real __x, Real __y), sum, __x, __y) \
  __KJIT_DIRECTED(mode, Real, __##letter##sub, (Real __x, Real __y), sum, __x, -__y) \
  __KJIT_DIRECTED(mode, Real, __##letter##mul, (Real __x, Real __y), product, __x, __y) \
  __KJIT_DIRECTED(mode, Real, __##letter##div, (Real __x, Real __y), quotient, __x, __y) \
  __KJIT_DIRECTED(mode, Real, __##letter##rcp, (Real __x), quotient, 1, __x) \
  __KJIT_DIRECTED(mode, Real, __##letter##sqrt, (Real __x), root, __x) \
  __KJIT_DIRECTED(mode, Real, fused_name, (Real __x, Real __y, Real __z), fused, __x, __y, __z)
__KJIT_EACH_DIRECTION(__KJIT_DIRECTED_ARITHMETIC, float, f, __fmaf)
__KJIT_EACH_DIRECTION(__KJIT_DIRECTED_ARITHMETIC, double, d, __fma)
#define __KJIT_IEEE_FMA(mode, ...) __KJIT_YIELDING float __fmaf_ieee_##mode(float __x, float __y, float __z) { return __fmaf_##mode(__x, __y, __z); }
__KJIT_IEEE_FMA(rn) __KJIT_EACH_DIRECTION(__KJIT_IEEE_FMA, )
    // clang-format on
