// Aligned as the host's is, so that a struct holding one has the same layout on both sides.
#pragma once

#include "math.h"
#include "type_traits.h"

#define __KJIT_COMPLEX

// clang-format off
namespace std {

template <class _T> class complex {
 public:
  using value_type = _T;
  constexpr complex(_T __r = _T(), _T __i = _T()) : __re(__r), __im(__i) {}
  template <class _U> constexpr complex(const complex<_U>& __z) : __re(_T(__z.real())), __im(_T(__z.imag())) {}

  constexpr _T real() const { return __re; }
  constexpr _T imag() const { return __im; }
  constexpr void real(_T __r) { __re = __r; }
  constexpr void imag(_T __i) { __im = __i; }

  friend constexpr complex operator+(complex __z) { return __z; }
  friend constexpr complex operator-(complex __z) { return {-__z.__re, -__z.__im}; }
  friend constexpr complex operator+(complex __a, complex __b) { return {__a.__re + __b.__re, __a.__im + __b.__im}; }
  friend constexpr complex operator-(complex __a, complex __b) { return {__a.__re - __b.__re, __a.__im - __b.__im}; }
  friend constexpr complex operator*(complex __a, _T __b) { return {__a.__re * __b, __a.__im * __b}; }
  friend constexpr complex operator*(_T __a, complex __b) { return __b * __a; }
  friend constexpr complex operator/(complex __a, _T __b) { return {__a.__re / __b, __a.__im / __b}; }
  friend constexpr complex operator*(complex __a, complex __b) {
    return {__a.__re * __b.__re - __a.__im * __b.__im, __a.__re * __b.__im + __a.__im * __b.__re};
  }
  // Smith's method, which doesn't overflow on the way to a result that fits.
  friend constexpr complex operator/(complex __a, complex __b) {
    if (__b.__im == 0) return __a / __b.__re;
    const bool __is_wide = (__b.__re < 0 ? -__b.__re : __b.__re) >= (__b.__im < 0 ? -__b.__im : __b.__im);
    const complex __scale = __is_wide ? complex(1, -__b.__im / __b.__re) : complex(__b.__re / __b.__im, -1);
    return __a * __scale / (__b * __scale).__re;
  }
  friend constexpr bool operator==(complex __a, complex __b) { return __a.__re == __b.__re && __a.__im == __b.__im; }
  friend constexpr bool operator!=(complex __a, complex __b) { return !(__a == __b); }
  template <class _U> constexpr complex& operator+=(const _U& __x) { return *this = *this + __x; }
  template <class _U> constexpr complex& operator-=(const _U& __x) { return *this = *this - __x; }
  template <class _U> constexpr complex& operator*=(const _U& __x) { return *this = *this * __x; }
  template <class _U> constexpr complex& operator/=(const _U& __x) { return *this = *this / __x; }

 private:
  _T __re, __im;
};

template <class _T> constexpr _T real(complex<_T> __z) { return __z.real(); }
template <class _T> constexpr _T imag(complex<_T> __z) { return __z.imag(); }
template <class _T> constexpr _T norm(complex<_T> __z) { return __z.real() * __z.real() + __z.imag() * __z.imag(); }
template <class _T> constexpr complex<_T> conj(complex<_T> __z) { return {__z.real(), -__z.imag()}; }
template <class _T> _T abs(complex<_T> __z) { return ::hypot(__z.real(), __z.imag()); }
template <class _T> _T arg(complex<_T> __z) { return ::atan2(__z.imag(), __z.real()); }
template <class _T> complex<_T> polar(_T __r, _T __angle = _T()) { return {__r * ::cos(__angle), __r * ::sin(__angle)}; }
template <class _T> complex<_T> exp(complex<_T> __z) { return __z.imag() == 0 ? complex<_T>(::exp(__z.real()), __z.imag()) : std::polar(::exp(__z.real()), __z.imag()); }
template <class _T> complex<_T> log(complex<_T> __z) { return {::log(std::abs(__z)), std::arg(__z)}; }
template <class _T> complex<_T> sqrt(complex<_T> __z) {
  const _T __big = ::sqrt(std::abs(__z) / 2 + ::fabs(__z.real()) / 2);
  const _T __small = __big == 0 ? _T(0) : ::fabs(__z.imag()) / (2 * __big);
  return __z.real() >= 0 ? complex<_T>(__big, ::copysign(__small, __z.imag())) : complex<_T>(__small, ::copysign(__big, __z.imag()));
}
template <class _T, class _U> complex<_T> pow(complex<_T> __z, _U __power) {
  const complex<_T> __p(__power);
  return __p == _T(0) ? complex<_T>(1) : __z == _T(0) ? complex<_T>() : std::exp(__p * std::log(__z));
}
template <class _T> complex<_T> sinh(complex<_T> __z) { return {::sinh(__z.real()) * ::cos(__z.imag()), ::cosh(__z.real()) * ::sin(__z.imag())}; }
template <class _T> complex<_T> cosh(complex<_T> __z) { return {::cosh(__z.real()) * ::cos(__z.imag()), ::sinh(__z.real()) * ::sin(__z.imag())}; }
template <class _T> complex<_T> sin(complex<_T> __z) { return {::sin(__z.real()) * ::cosh(__z.imag()), ::cos(__z.real()) * ::sinh(__z.imag())}; }
template <class _T> complex<_T> cos(complex<_T> __z) { return {::cos(__z.real()) * ::cosh(__z.imag()), -::sin(__z.real()) * ::sinh(__z.imag())}; }

}  // namespace std
// clang-format on
