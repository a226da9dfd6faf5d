// Every back end has the functions built in. This adds the constants, and the names in `std`.
#pragma once

#ifndef INFINITY
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#endif
#ifndef NAN
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#endif
#ifndef HUGE_VAL
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#endif

#ifndef M_PI
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

// NVRTC has only the float and double overloads. Integers and mixed types go to double.
#ifdef __CUDACC_RTC__
#include "type_traits.h"
// clang-format off
#define __KJIT_UNARY(name) \
  template <class _A, std::enable_if_t<std::is_integral_v<_A>, int> = 0> double name(_A __x) { return name((double)__x); }
#define __KJIT_BINARY(name) \
  template <class _A, class _B, std::enable_if_t<std::is_arithmetic_v<_A> && std::is_arithmetic_v<_B>, int> = 0> \
  double name(_A __x, _B __y) { return name((double)__x, (double)__y); }
__KJIT_UNARY(sqrt) __KJIT_UNARY(cbrt) __KJIT_UNARY(exp) __KJIT_UNARY(exp2) __KJIT_UNARY(log) __KJIT_UNARY(log2)
__KJIT_UNARY(log10) __KJIT_UNARY(sin) __KJIT_UNARY(cos) __KJIT_UNARY(tan) __KJIT_UNARY(atan) __KJIT_UNARY(tanh)
__KJIT_UNARY(fabs) __KJIT_UNARY(floor) __KJIT_UNARY(ceil) __KJIT_UNARY(round)
__KJIT_BINARY(pow) __KJIT_BINARY(atan2) __KJIT_BINARY(hypot) __KJIT_BINARY(fmod) __KJIT_BINARY(fmin)
__KJIT_BINARY(fmax) __KJIT_BINARY(copysign)
// clang-format on
#endif

                    namespace std {
  // clang-format off
using ::abs; using ::acos; using ::acosh; using ::asin; using ::asinh; using ::atan; using ::atan2;
using ::atanh; using ::cbrt; using ::ceil; using ::copysign; using ::cos; using ::cosh; using ::erf;
using ::erfc; using ::exp; using ::exp2; using ::expm1; using ::fabs; using ::fdim; using ::floor;
using ::fma; using ::fmax; using ::fmin; using ::fmod; using ::frexp; using ::hypot; using ::ilogb;
using ::isfinite; using ::isinf; using ::isnan; using ::ldexp; using ::lgamma; using ::llrint;
using ::llround; using ::log; using ::log10; using ::log1p; using ::log2; using ::logb;
using ::lrint; using ::lround; using ::modf; using ::nan; using ::nearbyint; using ::nextafter;
using ::pow; using ::remainder; using ::rint; using ::round; using ::scalbn; using ::signbit;
using ::sin; using ::sinh; using ::sqrt; using ::tan; using ::tanh; using ::tgamma; using ::trunc;
using ::ceilf; using ::cosf; using ::expf; using ::fabsf; using ::floorf; using ::fmaxf;
using ::fminf; using ::logf; using ::powf; using ::roundf; using ::sinf; using ::sqrtf;
using ::tanhf;
  // clang-format on
}  // namespace std
