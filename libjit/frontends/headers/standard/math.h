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

// NVRTC has only the float and double overloads.
#ifdef __CUDACC_RTC__
#include "../kjit/promoted_math.h"
#include "type_traits.h"
template <class _A>
__kjit::as_double<_A> scalbln(_A __x, long __n) {
  return scalbln((double)__x, __n);
}
template <class _A, class _B, class = __kjit::as_double<_B>>
__kjit::as_double<_A> remquo(_A __x, _B __y, int* __quotient) {
  return remquo((double)__x, (double)__y, __quotient);
}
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
