// Macros that define half and bfloat16 with CUDA's names, computing in float. Float has more than
// twice their precision, so each operation still rounds as if once.
#pragma once

#include "float16_conversions.h"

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

// The rest of NVIDIA's functions. They yield to those that HIP has for its own half.
#define __KJIT_PAIRWISE_1(T, pair, one) __KJIT_YIELDING T##2 pair(T##2 __a) { return T##2(one(T(__a.x)), one(T(__a.y))); }
#define __KJIT_PAIRWISE_2(T, pair, one) \
  __KJIT_YIELDING T##2 pair(T##2 __a, T##2 __b) { return T##2(T((float)one(T(__a.x), T(__b.x))), T((float)one(T(__a.y), T(__b.y)))); }
#define __KJIT_BINARY16(T, name, suffix, ...) \
  __KJIT_YIELDING T __h##name##suffix(T __a, T __b) { return __VA_ARGS__; } \
  __KJIT_PAIRWISE_2(T, __h##name##2##suffix, __h##name##suffix)
#define __KJIT_VARIANTS(T, name, op) \
  __KJIT_BINARY16(T, name, _rn, T((float)__a op (float)__b)) __KJIT_BINARY16(T, name, _sat, T(__saturatef((float)(__a op __b))))
#define __KJIT_FUSED(T, suffix, ...) \
  __KJIT_YIELDING T __hfma##suffix(T __a, T __b, T __c) { const float __r = (float)__hfma(__a, __b, __c); return T(__VA_ARGS__); } \
  __KJIT_YIELDING T##2 __hfma2##suffix(T##2 __a, T##2 __b, T##2 __c) { \
    return T##2(__hfma##suffix(T(__a.x), T(__b.x), T(__c.x)), __hfma##suffix(T(__a.y), T(__b.y), T(__c.y))); \
  }
#define __KJIT_PAIR_COMPARISON(T, name) \
  __KJIT_PAIRWISE_2(T, __h##name##2, __h##name) \
  __KJIT_YIELDING unsigned __h##name##2_mask(T##2 __a, T##2 __b) { \
    return (__h##name(T(__a.x), T(__b.x)) ? 0xffffU : 0) | (__h##name(T(__a.y), T(__b.y)) ? 0xffff0000U : 0); \
  } \
  __KJIT_YIELDING bool __hb##name##2(T##2 __a, T##2 __b) { return __h##name##2_mask(__a, __b) == ~0U; }
// The ones that end in `u` also hold for NaN.
#define __KJIT_COMPARISONS(T, name) \
  __KJIT_YIELDING bool __h##name##u(T __a, T __b) { return __hisnan(__a) || __hisnan(__b) || __h##name(__a, __b); } \
  __KJIT_PAIR_COMPARISON(T, name) __KJIT_PAIR_COMPARISON(T, name##u)

#define __KJIT_FLOAT16_EXTRAS(T, word) \
  __KJIT_BINARY16(T, max, , T(fmaxf((float)__a, (float)__b))) __KJIT_BINARY16(T, min, , T(fminf((float)__a, (float)__b))) \
  __KJIT_BINARY16(T, max, _nan, __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmax(__a, __b)) \
  __KJIT_BINARY16(T, min, _nan, __hisnan(__a) ? __a : __hisnan(__b) ? __b : __hmin(__a, __b)) \
  __KJIT_VARIANTS(T, add, +) __KJIT_VARIANTS(T, sub, -) __KJIT_VARIANTS(T, mul, *) \
  __KJIT_FUSED(T, _sat, __saturatef(__r)) __KJIT_FUSED(T, _relu, __r < 0 ? 0.0f : __r) \
  __KJIT_COMPARISONS(T, eq) __KJIT_COMPARISONS(T, ne) __KJIT_COMPARISONS(T, lt) \
  __KJIT_COMPARISONS(T, le) __KJIT_COMPARISONS(T, gt) __KJIT_COMPARISONS(T, ge) \
  __KJIT_YIELDING T##2 __hisnan2(T##2 __a) { return __hneu2(__a, __a); } \
  __KJIT_YIELDING T##2 __hcmadd(T##2 __a, T##2 __b, T##2 __c) { \
    const T __ax(__a.x), __ay(__a.y), __bx(__b.x), __by(__b.y); \
    return T##2(__hfma(__hneg(__ay), __by, __hfma(__ax, __bx, T(__c.x))), __hfma(__ay, __bx, __hfma(__ax, __by, T(__c.y)))); \
  } \
  __KJIT_YIELDING T htanh(T __a) { return T(tanhf((float)__a)); } __KJIT_PAIRWISE_1(T, h2tanh, htanh) \
  __KJIT_YIELDING T htanh_approx(T __a) { return htanh(__a); } __KJIT_PAIRWISE_1(T, h2tanh_approx, htanh) \
  __KJIT_YIELDING T##2 __lowhigh2highlow(T##2 __a) { return T##2(T(__a.y), T(__a.x)); } \
  __KJIT_YIELDING T##2 __lows2##word##2(T##2 __a, T##2 __b) { return T##2(T(__a.x), T(__b.x)); } \
  __KJIT_YIELDING T##2 __highs2##word##2(T##2 __a, T##2 __b) { return T##2(T(__a.y), T(__b.y)); } \
  __KJIT_YIELDING T##2 __low2##word##2(T##2 __a) { return __lows2##word##2(__a, __a); } \
  __KJIT_YIELDING T##2 __high2##word##2(T##2 __a) { return __highs2##word##2(__a, __a); } \
  __KJIT_YIELDING T __double2##word(double __a) { return __ushort_as_##word((unsigned short)__kjit::word##_format::from(__a)); } \
  __KJIT_YIELDING T atomicAdd(T* __address, T __value) { \
    const unsigned __shift = ((size_t)__address & 2) * 8; \
    unsigned* const __pair = (unsigned*)((char*)__address - __shift / 8); \
    unsigned __seen = *__pair; \
    for (unsigned __expected = ~__seen; __expected != __seen;) { \
      __expected = __seen; \
      const unsigned __sum = __##word##_as_ushort(__ushort_as_##word((unsigned short)(__seen >> __shift)) + __value); \
      __seen = atomicCAS(__pair, __expected, (__expected & ~(0xffffU << __shift)) | __sum << __shift); \
    } \
    return __ushort_as_##word((unsigned short)(__seen >> __shift)); \
  } \
  __KJIT_YIELDING T##2 atomicAdd(T##2* __address, T##2 __value) { \
    return T##2(atomicAdd((T*)__address, T(__value.x)), atomicAdd((T*)__address + 1, T(__value.y))); \
  }

#define __KJIT_STEP(T, op, one) \
  __KJIT_YIELDING T& operator op##op(T& __a) { return __a = __a op one; } \
  __KJIT_YIELDING T operator op##op(T& __a, int) { const T __old = __a; return op##op __a, __old; }
#define __KJIT_STEPS(T, one) \
  __KJIT_STEP(T, +, one) __KJIT_STEP(T, -, one) __KJIT_YIELDING T operator+(T __a) { return __a; }
#define __KJIT_PAIR_OPERATOR(T, op, name) __KJIT_YIELDING bool operator op(T##2 __a, T##2 __b) { return __hb##name##2(__a, __b); }
#define __KJIT_NARROW_CAST(Narrow) \
  __KJIT_INLINE explicit operator Narrow() const { return __kjit::saturated_to<Narrow>((int)(float)*this); }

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
    __KJIT_NARROW_CAST(char) __KJIT_NARROW_CAST(signed char) __KJIT_NARROW_CAST(unsigned char) \
    __KJIT_NARROW_CAST(short) __KJIT_NARROW_CAST(unsigned short) \
    __KJIT_YIELDING T(const volatile T& a) : __x(a.__x) {} \
    __KJIT_INLINE operator float() const volatile { return __kjit::word##_format::widen(__x); } \
    __KJIT_INLINE operator T##_raw() const volatile { return {__x}; } \
    __KJIT_YIELDING volatile T& operator=(const T& a) volatile { return __x = a.__x, *this; } \
    __KJIT_YIELDING volatile T& operator=(const volatile T& a) volatile { return __x = a.__x, *this; } \
    __KJIT_YIELDING volatile T& operator=(const T##_raw& a) volatile { return __x = a.x, *this; } \
    __KJIT_YIELDING volatile T& operator=(const volatile T##_raw& a) volatile { return __x = a.x, *this; } \
    __KJIT_YIELDING T& operator=(const T##_raw& a) { return __x = a.x, *this; } \
    __KJIT_YIELDING T& operator=(const volatile T& a) { return __x = a.__x, *this; } \
  }; \
  struct alignas(4) T##2_raw { unsigned short x, y; }; \
  struct alignas(4) T##2 { \
    T x, y; \
    T##2() = default; \
    __KJIT_INLINE constexpr T##2(T a, T b) : x(a), y(b) {} \
    __KJIT_INLINE constexpr T##2(const T##2_raw& raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {} \
    __KJIT_INLINE constexpr operator T##2_raw() const { return {x.__x, y.__x}; } \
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
  __KJIT_FLOAT16_CONVERSIONS(T, word) \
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
  __KJIT_FUNCTION(T, sin, sinf) __KJIT_FUNCTION(T, cos, cosf) \
  __KJIT_FUNCTION(T, ceil, ceilf) __KJIT_FUNCTION(T, floor, floorf) __KJIT_FUNCTION(T, trunc, truncf) \
  __KJIT_FUNCTION(T, rint, rintf) \
  __KJIT_FLOAT16_EXTRAS(T, word) __KJIT_STEPS(T, T(1.0f)) __KJIT_STEPS(T##2, __float2##word##2_rn(1)) \
  __KJIT_PAIR_OPERATOR(T, ==, eq) __KJIT_PAIR_OPERATOR(T, !=, neu) __KJIT_PAIR_OPERATOR(T, <, lt) \
  __KJIT_PAIR_OPERATOR(T, <=, le) __KJIT_PAIR_OPERATOR(T, >, gt) __KJIT_PAIR_OPERATOR(T, >=, ge)
// clang-format on
