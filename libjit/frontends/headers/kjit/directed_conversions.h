// Conversions that round towards zero or an infinity. Each takes the nearest number, and steps to
// its neighbour if that lies on the wrong side.
#pragma once

namespace __kjit {

enum class rounding { rn, rz, ru, rd };

/// `excess` has the sign of the nearest number less the exact one, or is NaN.
template <rounding Mode, class Bits, class Excess>
__KJIT_INLINE Bits directed_bits(Bits nearest, Excess excess) {
  if (Mode == rounding::rn) return nearest;
  const bool is_negative = nearest >> (8 * sizeof(Bits) - 1) != 0;
  const Excess outwards = is_negative ? -excess : excess;
  const bool goes_in = Mode == rounding::rz || (Mode == rounding::ru) == is_negative;
  return (Bits)(goes_in ? nearest - (outwards > 0) : nearest + (outwards < 0));
}
template <rounding Mode, class Excess>
__KJIT_INLINE float directed(float nearest, Excess excess) {
  return bits_as<float>(directed_bits<Mode>(bits_as<unsigned>(nearest), excess));
}
template <rounding Mode, class Excess>
__KJIT_INLINE double directed(double nearest, Excess excess) {
  return bits_as<double>(directed_bits<Mode>(bits_as<unsigned long>(nearest), excess));
}

/// From a double or an integer.
template <class Real, rounding Mode, class From>
__KJIT_INLINE Real converted(From x) {
  const Real nearest = (Real)x;
  if constexpr (__is_integral(From)) {
    constexpr Real past_highest = (Real)(1ULL << (8 * sizeof(From) - 1)) * ((From)-1 < 0 ? 1 : 2);
    if (nearest >= past_highest) return directed<Mode>(nearest, 1);
  }
  return directed<Mode>(nearest, ((From)nearest > x) - ((From)nearest < x));
}

}  // namespace __kjit

// clang-format off
#define __KJIT_EACH_DIRECTION(define, ...) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)
#define __KJIT_CONVERSION(mode, from, From, Real) \
  __KJIT_YIELDING Real __##from##2##Real##_##mode(From __x) { return __kjit::converted<Real, __kjit::rounding::mode>(__x); }
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, int, int, float)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, uint, unsigned, float)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, ll, long long, float)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, ull, unsigned long long, float)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, double, double, float)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, ll, long long, double)
__KJIT_EACH_DIRECTION(__KJIT_CONVERSION, ull, unsigned long long, double)
// clang-format on
