// The overloads that C++ adds to the float and double ones of the maths library: integers and mixed
// types go to double.
#pragma once

namespace __kjit {

template <class>
struct promoted {};
// clang-format off
#define __KJIT_PROMOTED(T) template <> struct promoted<T> { using type = double; };
__KJIT_PROMOTED(bool) __KJIT_PROMOTED(char) __KJIT_PROMOTED(signed char) __KJIT_PROMOTED(unsigned char)
__KJIT_PROMOTED(wchar_t) __KJIT_PROMOTED(char16_t) __KJIT_PROMOTED(char32_t)
__KJIT_PROMOTED(short) __KJIT_PROMOTED(unsigned short) __KJIT_PROMOTED(int) __KJIT_PROMOTED(unsigned)
__KJIT_PROMOTED(long) __KJIT_PROMOTED(unsigned long) __KJIT_PROMOTED(long long) __KJIT_PROMOTED(unsigned long long)
__KJIT_PROMOTED(float) __KJIT_PROMOTED(double) __KJIT_PROMOTED(long double)

/// It is `double` for a number, and rules an overload out for any other type.
template <class _T> using as_double = typename promoted<_T>::type;

}  // namespace __kjit

#define __KJIT_PROMOTE_UNARY(name) \
  template <class _A, class = __kjit::as_double<_A>> \
  __host__ __device__ auto name(_A __x) -> decltype(name(0.0)) { return name((double)__x); }
#define __KJIT_PROMOTE_BINARY(name) \
  template <class _A, class _B, class = __kjit::as_double<_A>, class = __kjit::as_double<_B>> \
  __host__ __device__ double name(_A __x, _B __y) { return name((double)__x, (double)__y); }
__KJIT_PROMOTE_UNARY(acos) __KJIT_PROMOTE_UNARY(acosh) __KJIT_PROMOTE_UNARY(asin) __KJIT_PROMOTE_UNARY(asinh)
__KJIT_PROMOTE_UNARY(atan) __KJIT_PROMOTE_UNARY(atanh) __KJIT_PROMOTE_UNARY(cbrt) __KJIT_PROMOTE_UNARY(ceil)
__KJIT_PROMOTE_UNARY(cos) __KJIT_PROMOTE_UNARY(cosh) __KJIT_PROMOTE_UNARY(erf) __KJIT_PROMOTE_UNARY(erfc)
__KJIT_PROMOTE_UNARY(exp) __KJIT_PROMOTE_UNARY(exp2) __KJIT_PROMOTE_UNARY(expm1) __KJIT_PROMOTE_UNARY(fabs)
__KJIT_PROMOTE_UNARY(floor) __KJIT_PROMOTE_UNARY(ilogb) __KJIT_PROMOTE_UNARY(isfinite) __KJIT_PROMOTE_UNARY(isinf)
__KJIT_PROMOTE_UNARY(isnan) __KJIT_PROMOTE_UNARY(lgamma) __KJIT_PROMOTE_UNARY(llrint) __KJIT_PROMOTE_UNARY(llround)
__KJIT_PROMOTE_UNARY(log) __KJIT_PROMOTE_UNARY(log10) __KJIT_PROMOTE_UNARY(log1p) __KJIT_PROMOTE_UNARY(log2)
__KJIT_PROMOTE_UNARY(logb) __KJIT_PROMOTE_UNARY(lrint) __KJIT_PROMOTE_UNARY(lround) __KJIT_PROMOTE_UNARY(nearbyint)
__KJIT_PROMOTE_UNARY(rint) __KJIT_PROMOTE_UNARY(round) __KJIT_PROMOTE_UNARY(signbit) __KJIT_PROMOTE_UNARY(sin)
__KJIT_PROMOTE_UNARY(sinh) __KJIT_PROMOTE_UNARY(sqrt) __KJIT_PROMOTE_UNARY(tan) __KJIT_PROMOTE_UNARY(tanh)
__KJIT_PROMOTE_UNARY(tgamma) __KJIT_PROMOTE_UNARY(trunc)
#ifndef KJIT_BACKEND_HIP  // It has these.
__KJIT_PROMOTE_BINARY(atan2) __KJIT_PROMOTE_BINARY(copysign) __KJIT_PROMOTE_BINARY(fdim) __KJIT_PROMOTE_BINARY(fmax)
__KJIT_PROMOTE_BINARY(fmin) __KJIT_PROMOTE_BINARY(fmod) __KJIT_PROMOTE_BINARY(hypot) __KJIT_PROMOTE_BINARY(nextafter)
__KJIT_PROMOTE_BINARY(pow) __KJIT_PROMOTE_BINARY(remainder)

template <class _A, class _B, class _C, class = __kjit::as_double<_A>, class = __kjit::as_double<_B>, class = __kjit::as_double<_C>>
__host__ __device__ double fma(_A __x, _B __y, _C __z) { return fma((double)__x, (double)__y, (double)__z); }
template <class _A> __host__ __device__ __kjit::as_double<_A> frexp(_A __x, int* __e) { return frexp((double)__x, __e); }
template <class _A> __host__ __device__ __kjit::as_double<_A> ldexp(_A __x, int __n) { return ldexp((double)__x, __n); }
template <class _A> __host__ __device__ __kjit::as_double<_A> scalbn(_A __x, int __n) { return scalbn((double)__x, __n); }
#endif
// clang-format on
