// Conversions between float or double and the narrow formats, in software.
#pragma once

namespace __kjit {

/// A format with these widths. One without infinities uses that exponent for numbers, and has NaN
/// only where every bit is set.
template <int Exponent, int Fraction, bool HasInfinity = true>
struct small_float {
  static constexpr unsigned sign = 1U << (Exponent + Fraction);
  static constexpr unsigned nan = sign - 1;
  static constexpr unsigned infinity = nan >> Fraction << Fraction;
  static constexpr unsigned largest = (HasInfinity ? infinity : nan) - 1;
  static constexpr int bias = (1 << (Exponent - 1)) - 1;

  /// Rounds once, to nearest even. `overflow` is the result past the largest number.
  template <class Bits, int WideFraction>
  static __KJIT_INLINE constexpr unsigned narrow(Bits bits, unsigned overflow) {
    constexpr int wide_exponent = 8 * sizeof(Bits) - 1 - WideFraction;
    constexpr int wide_bias = (1 << (wide_exponent - 1)) - 1;
    constexpr Bits one = (Bits)1 << WideFraction;
    const Bits magnitude = bits << 1 >> 1;
    if (magnitude > (Bits)(2 * wide_bias + 1) << WideFraction) return nan;

    const int field = (int)(magnitude >> WideFraction);
    const int exponent = (field > 0 ? field : 1) - wide_bias + bias;
    const int lost = exponent < 1 ? 1 - exponent : 0;
    const int shift = WideFraction - Fraction + (lost < Fraction + 2 ? lost : Fraction + 2);
    const Bits significand = (magnitude & (one - 1)) | (field > 0 ? one : 0);
    const Bits rounded =
        (significand + ((Bits)1 << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    const unsigned result = (unsigned)rounded + ((unsigned)(exponent + lost - 1) << Fraction);
    return (bits != magnitude ? sign : 0) | (result > largest ? overflow : result);
  }

  static __KJIT_INLINE constexpr unsigned from(float x, unsigned overflow = infinity) {
    return narrow<unsigned, 23>(bits_as<unsigned>(x), overflow);
  }
  static __KJIT_INLINE constexpr unsigned from(double x, unsigned overflow = infinity) {
    return narrow<unsigned long long, 52>(bits_as<unsigned long long>(x), overflow);
  }

  static __KJIT_INLINE constexpr float widen(unsigned bits) {
    if (Exponent == 8) return bits_as<float>(bits << (23 - Fraction));
    const unsigned magnitude = bits & nan;
    unsigned wide = (magnitude << (23 - Fraction)) + ((127U - bias) << 23);
    if (magnitude > largest) wide |= 0x7f800000;
    if (magnitude < 1U << Fraction) {
      wide = bits_as<unsigned>((float)magnitude * bits_as<float>((128U - bias - Fraction) << 23));
    }
    return bits_as<float>(wide | (bits & sign) << (31 - Exponent - Fraction));
  }
};

}  // namespace __kjit
