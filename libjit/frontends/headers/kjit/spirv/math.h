// CUDA's maths library. Most of it is OpenCL's, under the same mangled names.
#pragma once

// Each name gets its float and double overloads, and C's name for the float one.
#define __KJIT_UNARY(name)         \
  __KJIT_PURE float name(float);   \
  __KJIT_PURE double name(double); \
  __KJIT_INLINE float name##f(float x) { return name(x); }
#define __KJIT_BINARY(name)                \
  __KJIT_PURE float name(float, float);    \
  __KJIT_PURE double name(double, double); \
  __KJIT_INLINE float name##f(float x, float y) { return name(x, y); }

// clang-format off
__KJIT_UNARY(sin) __KJIT_UNARY(cos) __KJIT_UNARY(tan) __KJIT_UNARY(sinpi) __KJIT_UNARY(cospi)
__KJIT_UNARY(asin) __KJIT_UNARY(acos) __KJIT_UNARY(atan) __KJIT_UNARY(sinh) __KJIT_UNARY(cosh)
__KJIT_UNARY(tanh) __KJIT_UNARY(asinh) __KJIT_UNARY(acosh) __KJIT_UNARY(atanh) __KJIT_UNARY(exp)
__KJIT_UNARY(exp2) __KJIT_UNARY(exp10) __KJIT_UNARY(expm1) __KJIT_UNARY(log) __KJIT_UNARY(log2)
__KJIT_UNARY(log10) __KJIT_UNARY(log1p) __KJIT_UNARY(logb) __KJIT_UNARY(sqrt) __KJIT_UNARY(rsqrt)
__KJIT_UNARY(cbrt) __KJIT_UNARY(erf) __KJIT_UNARY(erfc) __KJIT_UNARY(lgamma) __KJIT_UNARY(tgamma)
__KJIT_UNARY(fabs) __KJIT_UNARY(floor) __KJIT_UNARY(ceil) __KJIT_UNARY(trunc) __KJIT_UNARY(round)
__KJIT_UNARY(rint)
__KJIT_BINARY(pow) __KJIT_BINARY(atan2) __KJIT_BINARY(hypot) __KJIT_BINARY(fmod) __KJIT_BINARY(fdim)
__KJIT_BINARY(remainder) __KJIT_BINARY(fmin) __KJIT_BINARY(fmax) __KJIT_BINARY(copysign)
__KJIT_BINARY(nextafter)

// The rest, written once for a type T and a suffix f that is `f` or nothing.
#define __KJIT_DERIVED(T, f) \
  __KJIT_INLINE T nearbyint##f(T x) { return rint(x); } \
  __KJIT_INLINE long lrint##f(T x) { return (long)rint(x); } \
  __KJIT_INLINE long lround##f(T x) { return (long)round(x); } \
  __KJIT_INLINE long long llrint##f(T x) { return (long long)rint(x); } \
  __KJIT_INLINE long long llround##f(T x) { return (long long)round(x); } \
  __KJIT_INLINE T scalbn##f(T x, int n) { return ldexp(x, n); } \
  __KJIT_YIELDING T scalbln##f(T x, long n) { return ldexp(x, (int)(n < -9999 ? -9999 : n > 9999 ? 9999 : n)); } \
  __KJIT_YIELDING T remquo##f(T x, T y, int* low_bits) { \
    const T rest = remainder(x, y), turn = isinf(8 * y) ? x : fmod(x, 8 * y); \
    return *low_bits = (int)rint(turn / y - rest / y) % 8, rest; \
  } \
  __KJIT_INLINE T rcbrt##f(T x) { return 1 / cbrt(x); } \
  __KJIT_INLINE T normcdf##f(T x) { return erfc(x * (T)-0.70710678118654752440) / 2; } \
  __KJIT_INLINE void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); } \
  __KJIT_INLINE void sincospi##f(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); } \
  __KJIT_INLINE T modf##f(T x, T* whole) { return *whole = trunc(x), copysign(isinf(x) ? (T)0 : x - *whole, x); } \
  __KJIT_INLINE T frexp##f(T x, int* e) { return *e = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0, ldexp(x, -*e); }

// Classification is on the bits, which no fast-math option can assume away.
#define __KJIT_PER_TYPE(T, Bits, infinity) \
  __KJIT_PURE T fma(T, T, T); \
  __KJIT_PURE T ldexp(T, int); \
  __KJIT_PURE int ilogb(T); \
  __KJIT_INLINE bool signbit(T x) { return __kjit::bits_as<Bits>(x) >> (8 * sizeof x - 1) != 0; } \
  __KJIT_INLINE bool isnan(T x) { return __kjit::bits_as<Bits>(x) << 1 > infinity << 1; } \
  __KJIT_INLINE bool isinf(T x) { return __kjit::bits_as<Bits>(x) << 1 == infinity << 1; } \
  __KJIT_INLINE bool isfinite(T x) { return __kjit::bits_as<Bits>(x) << 1 < infinity << 1; } \
  __KJIT_INLINE T abs(T x) { return fabs(x); } \
  __KJIT_INLINE T min(T x, T y) { return fmin(x, y); } \
  __KJIT_INLINE T max(T x, T y) { return fmax(x, y); } \
  __KJIT_DERIVED(T, )
__KJIT_PER_TYPE(float, unsigned, 0x7f800000U)
__KJIT_PER_TYPE(double, unsigned long, 0x7ff0000000000000UL)
__KJIT_DERIVED(float, f)

// CUDA has no float overloads of these.
#define __KJIT_NORMS(T, f) \
  __KJIT_INLINE T rhypot##f(T x, T y) { return 1 / hypot(x, y); } \
  __KJIT_INLINE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }
__KJIT_NORMS(double, ) __KJIT_NORMS(float, f)

__KJIT_INLINE float fmaf(float x, float y, float z) { return fma(x, y, z); }
__KJIT_INLINE float ldexpf(float x, int n) { return ldexp(x, n); }
__KJIT_INLINE int ilogbf(float x) { return ilogb(x); }
__KJIT_INLINE float fdividef(float x, float y) { return x / y; }
__KJIT_INLINE float pow(float x, int n) { return pow(x, (float)n); }
__KJIT_INLINE float nanf(const char*) { return __builtin_nanf(""); }
__KJIT_INLINE double nan(const char*) { return __builtin_nan(""); }

// These names would be taken for OpenCL's own, whose types differ, were they not always inlined.
#define __KJIT_MIN_MAX(R, A, B) \
  __KJIT_INLINE R min(A x, B y) { return (R)y < (R)x ? (R)y : (R)x; } \
  __KJIT_INLINE R max(A x, B y) { return (R)x < (R)y ? (R)y : (R)x; }
#define __KJIT_INTEGER(T) \
  __KJIT_INLINE T abs(T x) { return x < 0 ? (T)(0 - (unsigned T)x) : x; } \
  __KJIT_MIN_MAX(T, T, T) __KJIT_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  __KJIT_MIN_MAX(unsigned T, T, unsigned T) __KJIT_MIN_MAX(unsigned T, unsigned T, T)
__KJIT_INTEGER(int) __KJIT_INTEGER(long) __KJIT_INTEGER(long long)

__KJIT_INLINE double min(float x, double y) { return fmin((double)x, y); }
__KJIT_INLINE double min(double x, float y) { return fmin(x, (double)y); }
__KJIT_INLINE double max(float x, double y) { return fmax((double)x, y); }
__KJIT_INLINE double max(double x, float y) { return fmax(x, (double)y); }
__KJIT_INLINE long labs(long x) { return abs(x); }
__KJIT_INLINE long long llabs(long long x) { return abs(x); }

#include "../promoted_math.h"
__KJIT_PROMOTE_UNARY(sinpi) __KJIT_PROMOTE_UNARY(cospi) __KJIT_PROMOTE_UNARY(exp10) __KJIT_PROMOTE_UNARY(rsqrt)
    // clang-format on
