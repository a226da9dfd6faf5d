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

#ifndef FP_NAN
// Not macros, since CUTLASS declares these names for NVRTC itself.
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
#endif
#ifndef FP_ILOGB0
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#endif

// NVRTC has only the float and double overloads, and hipRTC promotes only some functions.
#ifndef KJIT_BACKEND_OPENCL
#include "../kjit/promoted_math.h"
#endif
#ifdef __CUDACC_RTC__
#include "type_traits.h"
#endif
#ifndef KJIT_BACKEND_HIP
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
using ::remquo; using ::scalbln; using ::acosf; using ::acoshf; using ::asinf; using ::asinhf;
using ::atanf; using ::atan2f; using ::atanhf; using ::cbrtf; using ::ceilf; using ::copysignf;
using ::cosf; using ::coshf; using ::erff; using ::erfcf; using ::expf; using ::exp2f;
using ::expm1f; using ::fabsf; using ::fdimf; using ::floorf; using ::fmaf; using ::fmaxf;
using ::fminf; using ::fmodf; using ::frexpf; using ::hypotf; using ::ilogbf; using ::ldexpf;
using ::lgammaf; using ::llrintf; using ::llroundf; using ::logf; using ::log10f; using ::log1pf;
using ::log2f; using ::logbf; using ::lrintf; using ::lroundf; using ::modff; using ::nanf;
using ::nearbyintf; using ::nextafterf; using ::powf; using ::remainderf; using ::remquof;
using ::rintf; using ::roundf; using ::scalblnf; using ::scalbnf; using ::sinf; using ::sinhf;
using ::sqrtf; using ::tanf; using ::tanhf; using ::tgammaf; using ::truncf;

using float_t = float;
using double_t = double;
template <class _T, class = __kjit::as_double<_T>> __host__ __device__ int fpclassify(_T __x) {
  const double __size = ::fabs((double)__x), __smallest = sizeof(_T) == 4 ? 1.17549435082228750797e-38 : 2.22507385850720138309e-308;
  return ::isnan(__size) ? FP_NAN : ::isinf(__size) ? FP_INFINITE : __size == 0 ? FP_ZERO : __size < __smallest ? FP_SUBNORMAL : FP_NORMAL;
}
template <class _T, class = __kjit::as_double<_T>> __host__ __device__ bool isnormal(_T __x) { return std::fpclassify(__x) == FP_NORMAL; }
#define __KJIT_QUIET_COMPARISON(name, ...) \
  template <class _A, class _B, class = __kjit::as_double<_A>, class = __kjit::as_double<_B>> \
  __host__ __device__ bool name(_A __a, _B __b) { const double __x = __a, __y = __b; return __VA_ARGS__; }
__KJIT_QUIET_COMPARISON(isgreater, __x > __y) __KJIT_QUIET_COMPARISON(isgreaterequal, __x >= __y)
__KJIT_QUIET_COMPARISON(isless, __x < __y) __KJIT_QUIET_COMPARISON(islessequal, __x <= __y)
__KJIT_QUIET_COMPARISON(islessgreater, __x < __y || __x > __y) __KJIT_QUIET_COMPARISON(isunordered, __x != __x || __y != __y)
template <class _A, class _B, class _C, class = __kjit::as_double<_A>>
__host__ __device__ auto hypot(_A __x, _B __y, _C __z) { return ::hypot(::hypot(__x, __y), __z); }
template <class _A, class _B, class _C, class = __kjit::as_double<_A>>
__host__ __device__ auto lerp(_A __a, _B __b, _C __t) { return ::fma(__t, __b, ::fma(-__t, __a, __a)); }
template <class _T, class = __kjit::as_double<_T>> __host__ __device__ auto nexttoward(_T __x, double __to) {
  using _Real = decltype(::nextafter(__x, __x));
  return __x == __to || __to != __to ? _Real(__to) : ::nextafter(_Real(__x), _Real(__x < __to ? INFINITY : -INFINITY));
}
template <class = void> __host__ __device__ float nexttowardf(float __x, double __to) { return std::nexttoward(__x, __to); }
// clang-format on
}  // namespace std

// clang-format off
using std::fpclassify; using std::isnormal; using std::isgreater; using std::isgreaterequal; using std::isless;
using std::islessequal; using std::islessgreater; using std::isunordered; using std::nexttoward; using std::nexttowardf;
// clang-format on
