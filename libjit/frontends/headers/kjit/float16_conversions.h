// A macro that defines the conversions of half or bfloat16 that name a rounding mode.
#pragma once

#include "directed_conversions.h"
#include "small_float.h"

namespace __kjit {

using half_format = small_float<5, 10>;
using bfloat16_format = small_float<8, 7>;

/// The bits for a float or an integer. A float that is rounded to odd keeps all that a shorter
/// format needs to know of an integer.
template <class Format, rounding Mode, class From>
__KJIT_INLINE unsigned short narrowed(From x) {
  float wide = (float)x;
  if constexpr (__is_integral(From) && sizeof(From) > 2) {
    wide = converted<float, rounding::rz>(x);
    wide = bits_as<float>(bits_as<unsigned>(wide) | ((From)wide != x));
  }
  const auto nearest = (unsigned short)Format::from(wide);
  const float found = Format::widen(nearest);
  return directed_bits<Mode>(nearest, (found > wide) - (found < wide));
}

}  // namespace __kjit

// clang-format off
#define __KJIT_TO_FLOAT16(mode, T, word, from, From) \
  __KJIT_YIELDING T __##from##2##word##_##mode(From __a) { \
    return __ushort_as_##word(__kjit::narrowed<__kjit::word##_format, __kjit::rounding::mode>(__a)); \
  }
#define __KJIT_FROM_FLOAT16(mode, T, word, to, To) \
  __KJIT_YIELDING To __##word##2##to##_##mode(T __a) { return __float2##to##_##mode((float)__a); }
#define __KJIT_FROM_FLOAT16_NARROW(mode, T, word, to, To) \
  __KJIT_YIELDING To __##word##2##to##_##mode(T __a) { return __kjit::saturated_to<To>(__float2int_##mode((float)__a)); }
#define __KJIT_FLOAT16_AND_INTEGER(from_float16, ...) \
  __KJIT_TO_FLOAT16(rn, __VA_ARGS__) __KJIT_EACH_DIRECTION(__KJIT_TO_FLOAT16, __VA_ARGS__) \
  from_float16(rn, __VA_ARGS__) __KJIT_EACH_DIRECTION(from_float16, __VA_ARGS__)

#define __KJIT_FLOAT16_CONVERSIONS(T, word) \
  __KJIT_EACH_DIRECTION(__KJIT_TO_FLOAT16, T, word, float, float) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16_NARROW, T, word, short, short) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16_NARROW, T, word, ushort, unsigned short) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16, T, word, int, int) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16, T, word, uint, unsigned) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16, T, word, ll, long long) \
  __KJIT_FLOAT16_AND_INTEGER(__KJIT_FROM_FLOAT16, T, word, ull, unsigned long long) \
  __KJIT_FROM_FLOAT16_NARROW(rz, T, word, char, signed char) __KJIT_FROM_FLOAT16_NARROW(rz, T, word, uchar, unsigned char)
// clang-format on
