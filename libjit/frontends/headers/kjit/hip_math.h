// Gives HIP's maths functions and intrinsics the overloads and result types that CUDA's have.
#pragma once

// clang-format off
// HIP's own take mixed integers to double, and leave small ones unpromoted. They also take calls
// that CUDA finds ambiguous, and types that aren't numbers, so these do too.
#define __KJIT_IS_NUMBER(T) (__is_arithmetic(T) || __is_enum(T))
#define __KJIT_MIN_MAX(name) \
  __KJIT_INLINE int name(int x, int y) { return __hip_##name(x, y); } \
  __KJIT_INLINE float name(float x, float y) { return __hip_##name(x, y); } \
  __KJIT_INLINE double name(double x, double y) { return __hip_##name(x, y); } \
  template <class A, class B, typename __kjit::only_if<__KJIT_IS_NUMBER(A) && __KJIT_IS_NUMBER(B)>::type = 0> \
  __KJIT_INLINE auto name(A x, B y) { return __hip_##name((decltype(+x + +y))x, (decltype(+x + +y))y); } \
  template <class T, typename __kjit::only_if<!__is_arithmetic(T)>::type = 0> \
  __KJIT_INLINE T name(T x, T y) { return __hip_##name(x, y); }
__KJIT_MIN_MAX(min) __KJIT_MIN_MAX(max)

// HIP's differ in sign.
__KJIT_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__KJIT_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__KJIT_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__KJIT_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__KJIT_INLINE unsigned __umul24(unsigned x, unsigned y) { return (unsigned)__hip___umul24(x, y); }
template <class Mask>  // ROCm 5 has none.
__KJIT_INLINE auto __fns(Mask mask, unsigned base, int offset) -> decltype((unsigned)__hip___fns(mask, base, offset)) { return (unsigned)__hip___fns(mask, base, offset); }
// It was renamed together with the one for integers.
__KJIT_INLINE __half __hadd(__half x, __half y) { return __hip___hadd(x, y); }

// HIP has these only for double.
#define __KJIT_FLOAT(name) __KJIT_YIELDING float name(float x) { return name##f(x); }
__KJIT_FLOAT(sinpi) __KJIT_FLOAT(cospi) __KJIT_FLOAT(exp10) __KJIT_FLOAT(rsqrt) __KJIT_FLOAT(rcbrt)
__KJIT_FLOAT(erfinv) __KJIT_FLOAT(erfcinv) __KJIT_FLOAT(erfcx) __KJIT_FLOAT(normcdf) __KJIT_FLOAT(normcdfinv)
__KJIT_FLOAT(j0) __KJIT_FLOAT(j1) __KJIT_FLOAT(y0) __KJIT_FLOAT(y1) __KJIT_FLOAT(cyl_bessel_i0) __KJIT_FLOAT(cyl_bessel_i1)
__KJIT_YIELDING float jn(int n, float x) { return jnf(n, x); }
__KJIT_YIELDING float yn(int n, float x) { return ynf(n, x); }
__KJIT_YIELDING void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
__KJIT_YIELDING void sincospi(float x, float* s, float* c) { sincospif(x, s, c); }

#define __KJIT_SIGNED_ATOMIC(name, builtin) \
  __KJIT_YIELDING long long name(long long* address, long long value) { return builtin(address, value, __ATOMIC_RELAXED); }
__KJIT_SIGNED_ATOMIC(atomicMin, __atomic_fetch_min) __KJIT_SIGNED_ATOMIC(atomicMax, __atomic_fetch_max)
__KJIT_SIGNED_ATOMIC(atomicAnd, __atomic_fetch_and) __KJIT_SIGNED_ATOMIC(atomicOr, __atomic_fetch_or)
__KJIT_SIGNED_ATOMIC(atomicXor, __atomic_fetch_xor)
    // clang-format on
