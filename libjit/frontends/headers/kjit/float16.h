// Macros that define half and bfloat16 with CUDA's names, computing in float. Float has more than
// twice their precision, so each operation still rounds as if once.
#pragma once

#include "small_float.h"

// clang-format off
#define __KJIT_COMPARE(T, name, op) \
  __KJIT_INLINE bool operator op(T a, T b) { return (float)a op (float)b; } \
  __KJIT_INLINE bool __h##name(T a, T b) { return a op b && a == a && b == b; }
#define __KJIT_ARITHMETIC(T, name, op) \
  __KJIT_INLINE T operator op(T a, T b) { return T((float)a op (float)b); } \
  __KJIT_INLINE T& operator op##=(T& a, T b) { return a = a op b; } \
  __KJIT_INLINE T##2 operator op(T##2 a, T##2 b) { return {a.x op b.x, a.y op b.y}; } \
  __KJIT_INLINE T##2& operator op##=(T##2& a, T##2 b) { return a = a op b; } \
  __KJIT_INLINE T __h##name(T a, T b) { return a op b; } \
  __KJIT_INLINE T##2 __h##name##2(T##2 a, T##2 b) { return a op b; }
#define __KJIT_FUNCTION(T, name, wide) \
  __KJIT_INLINE T h##name(T a) { return T(wide((float)a)); } \
  __KJIT_INLINE T##2 h2##name(T##2 a) { return {h##name(a.x), h##name(a.y)}; }
#define __KJIT_INTEGER_CONVERSIONS(T, word, name, Integer) \
  __KJIT_INLINE Integer __##word##2##name##_rn(T a) { return __float2##name##_rn((float)a); } \
  __KJIT_INLINE Integer __##word##2##name##_rz(T a) { return __float2##name##_rz((float)a); } \
  __KJIT_INLINE T __##name##2##word##_rn(Integer a) { return T(a); }

// What some versions of HIP's own half lack. They are templates, so as to yield where it has them.
#define __KJIT_FLOAT16_EXTRAS(T, word) \
  template <class = void> __KJIT_INLINE T __hmax(T a, T b) { return T(fmaxf((float)a, (float)b)); } \
  template <class = void> __KJIT_INLINE T __hmin(T a, T b) { return T(fminf((float)a, (float)b)); } \
  template <class = void> __KJIT_INLINE T##2 __hmax2(T##2 a, T##2 b) { return T##2(__hmax(T(a.x), T(b.x)), __hmax(T(a.y), T(b.y))); } \
  template <class = void> __KJIT_INLINE T##2 __hmin2(T##2 a, T##2 b) { return T##2(__hmin(T(a.x), T(b.x)), __hmin(T(a.y), T(b.y))); } \
  template <class = void> __KJIT_INLINE T __double2##word(double a) { return __ushort_as_##word((unsigned short)__kjit::word##_format::from(a)); } \
  template <class = void> __KJIT_INLINE T atomicAdd(T* address, T value) { \
    const unsigned shift = ((size_t)address & 2) * 8; \
    unsigned* const pair = (unsigned*)((char*)address - shift / 8); \
    unsigned seen = *(volatile unsigned*)pair; \
    for (unsigned expected = ~seen; expected != seen;) { \
      expected = seen; \
      const unsigned sum = __##word##_as_ushort(__ushort_as_##word((unsigned short)(seen >> shift)) + value); \
      seen = atomicCAS(pair, expected, (expected & ~(0xffffU << shift)) | sum << shift); \
    } \
    return __ushort_as_##word((unsigned short)(seen >> shift)); \
  } \
  template <class = void> __KJIT_INLINE T##2 atomicAdd(T##2* address, T##2 value) { \
    return T##2(atomicAdd((T*)address, T(value.x)), atomicAdd((T*)address + 1, T(value.y))); \
  }

#define __KJIT_FLOAT16(T, word) \
  struct T##_raw { unsigned short x; }; \
  struct T { \
    unsigned short __x; \
    T() = default; \
    __KJIT_INLINE constexpr T(T##_raw raw) : __x(raw.x) {} \
    __KJIT_INLINE constexpr T(float a) : __x((unsigned short)__kjit::word##_format::from(a)) {} \
    template <class A, typename __kjit::only_if<__is_arithmetic(A)>::type = 0> \
    __KJIT_INLINE constexpr T(A a) : __x((unsigned short)__kjit::word##_format::from((double)a)) {} \
    __KJIT_INLINE constexpr operator float() const { return __kjit::word##_format::widen(__x); } \
    __KJIT_INLINE constexpr operator T##_raw() const { return {__x}; } \
  }; \
  struct alignas(4) T##2 { \
    T x, y; \
    T##2() = default; \
    __KJIT_INLINE constexpr T##2(T a, T b) : x(a), y(b) {} \
  }; \
  __KJIT_INLINE unsigned short __##word##_as_ushort(T a) { return a.__x; } \
  __KJIT_INLINE short __##word##_as_short(T a) { return (short)a.__x; } \
  __KJIT_INLINE T __ushort_as_##word(unsigned short a) { return T##_raw{a}; } \
  __KJIT_INLINE T __short_as_##word(short a) { return T##_raw{(unsigned short)a}; } \
  __KJIT_INLINE T __float2##word(float a) { return a; } \
  __KJIT_INLINE T __float2##word##_rn(float a) { return a; } \
  __KJIT_INLINE float __##word##2float(T a) { return a; } \
  __KJIT_INLINE T##2 __float2##word##2_rn(float a) { return {a, a}; } \
  __KJIT_INLINE T##2 __floats2##word##2_rn(float a, float b) { return {a, b}; } \
  __KJIT_INLINE T##2 __float22##word##2_rn(float2 a) { return {(float)a.x, (float)a.y}; } \
  __KJIT_INLINE float2 __##word##22float2(T##2 a) { return make_float2(a.x, a.y); } \
  __KJIT_INLINE T##2 __##word##2##word##2(T a) { return {a, a}; } \
  __KJIT_INLINE T##2 __halves2##word##2(T a, T b) { return {a, b}; } \
  __KJIT_INLINE T##2 make_##word##2(T a, T b) { return {a, b}; } \
  __KJIT_INLINE T __low2##word(T##2 a) { return a.x; } \
  __KJIT_INLINE T __high2##word(T##2 a) { return a.y; } \
  __KJIT_INLINE float __low2float(T##2 a) { return a.x; } \
  __KJIT_INLINE float __high2float(T##2 a) { return a.y; } \
  __KJIT_INTEGER_CONVERSIONS(T, word, int, int) __KJIT_INTEGER_CONVERSIONS(T, word, uint, unsigned) \
  __KJIT_COMPARE(T, eq, ==) __KJIT_COMPARE(T, ne, !=) __KJIT_COMPARE(T, lt, <) \
  __KJIT_COMPARE(T, le, <=) __KJIT_COMPARE(T, gt, >) __KJIT_COMPARE(T, ge, >=) \
  __KJIT_ARITHMETIC(T, add, +) __KJIT_ARITHMETIC(T, sub, -) __KJIT_ARITHMETIC(T, mul, *) \
  __KJIT_ARITHMETIC(T, div, /) \
  __KJIT_INLINE T##2 __h2div(T##2 a, T##2 b) { return a / b; } \
  __KJIT_INLINE T operator-(T a) { return T##_raw{(unsigned short)(a.__x ^ 0x8000)}; } \
  __KJIT_INLINE T##2 operator-(T##2 a) { return {-a.x, -a.y}; } \
  __KJIT_INLINE T __hneg(T a) { return -a; } \
  __KJIT_INLINE T##2 __hneg2(T##2 a) { return -a; } \
  __KJIT_INLINE T __habs(T a) { return T##_raw{(unsigned short)(a.__x & 0x7fff)}; } \
  __KJIT_INLINE T##2 __habs2(T##2 a) { return {__habs(a.x), __habs(a.y)}; } \
  __KJIT_INLINE T __hfma(T a, T b, T c) { return T((double)(float)a * (float)b + (float)c); } \
  __KJIT_INLINE T##2 __hfma2(T##2 a, T##2 b, T##2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
  __KJIT_INLINE bool __hisnan(T a) { return a != a; } \
  __KJIT_INLINE int __hisinf(T a) { return __habs(a).__x != __kjit::word##_format::infinity ? 0 : (float)a > 0 ? 1 : -1; } \
  __KJIT_FUNCTION(T, sqrt, sqrtf) __KJIT_FUNCTION(T, rsqrt, rsqrtf) __KJIT_FUNCTION(T, rcp, 1 /) \
  __KJIT_FUNCTION(T, exp, expf) __KJIT_FUNCTION(T, exp2, exp2f) __KJIT_FUNCTION(T, exp10, exp10f) \
  __KJIT_FUNCTION(T, log, logf) __KJIT_FUNCTION(T, log2, log2f) __KJIT_FUNCTION(T, log10, log10f) \
  __KJIT_FUNCTION(T, sin, sinf) __KJIT_FUNCTION(T, cos, cosf) __KJIT_FUNCTION(T, tanh, tanhf) \
  __KJIT_FUNCTION(T, ceil, ceilf) __KJIT_FUNCTION(T, floor, floorf) __KJIT_FUNCTION(T, trunc, truncf) \
  __KJIT_FUNCTION(T, rint, rintf) \
  __KJIT_FLOAT16_EXTRAS(T, word)
// clang-format on

namespace __kjit {
using half_format = small_float<5, 10>;
using bfloat16_format = small_float<8, 7>;
}  // namespace __kjit
