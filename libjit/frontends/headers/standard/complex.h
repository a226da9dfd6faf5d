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
template <class _T> complex<_T> log10(complex<_T> __z) { return std::log(__z) / _T(M_LN10); }
template <class _T> complex<_T> proj(complex<_T> __z) { return ::isinf(__z.real()) || ::isinf(__z.imag()) ? complex<_T>(INFINITY, ::copysign(_T(0), __z.imag())) : __z; }
template <class _T> complex<_T> pow(_T __x, complex<_T> __power) { return std::pow(complex<_T>(__x), __power); }

// The rest follow Kahan's "Branch cuts for complex elementary functions", which keeps zeros' signs.
template <class _T> constexpr complex<_T> __times_i(complex<_T> __z) { return {-__z.imag(), __z.real()}; }
template <class _T> constexpr complex<_T> __over_i(complex<_T> __z) { return {__z.imag(), -__z.real()}; }
template <class _T> complex<_T> __root_of_one_plus(complex<_T> __z) { return std::sqrt(complex<_T>(1 + __z.real(), __z.imag())); }
template <class _T> complex<_T> tanh(complex<_T> __z) {
  if (::fabs(__z.real()) > 22) return {::copysign(_T(1), __z.real()), 2 * ::sin(2 * __z.imag()) * ::exp(-2 * ::fabs(__z.real()))};
  const _T __t = ::tan(__z.imag()), __s = ::sinh(__z.real()), __b = 1 + __t * __t;
  return complex<_T>(__b * ::sqrt(1 + __s * __s) * __s, __t) / (1 + __b * __s * __s);
}
template <class _T> complex<_T> asin(complex<_T> __z) {
  const complex<_T> __m = std::__root_of_one_plus(-__z), __p = std::__root_of_one_plus(__z);
  return {::atan2(__z.real(), (__m * __p).real()), ::asinh((std::conj(__m) * __p).imag())};
}
template <class _T> complex<_T> acos(complex<_T> __z) {
  const complex<_T> __m = std::__root_of_one_plus(-__z), __p = std::__root_of_one_plus(__z);
  return {2 * ::atan2(__m.real(), __p.real()), ::asinh((std::conj(__p) * __m).imag())};
}
template <class _T> complex<_T> acosh(complex<_T> __z) {
  const complex<_T> __w = std::acos(__z);
  return {::fabs(__w.imag()), ::copysign(__w.real(), __z.imag())};
}
template <class _T> complex<_T> atanh(complex<_T> __z) {
  const _T __x = ::fabs(__z.real()), __y = __z.imag(), __distance = ::hypot(1 - __x, __y);
  return {::copysign(::log1p(__x / __distance / __distance * 4) / 4, __z.real()), ::atan2(2 * __y, (1 - __x) * (1 + __x) - __y * __y) / 2};
}
template <class _T> complex<_T> tan(complex<_T> __z) { return std::__over_i(std::tanh(std::__times_i(__z))); }
template <class _T> complex<_T> atan(complex<_T> __z) { return std::__over_i(std::atanh(std::__times_i(__z))); }
template <class _T> complex<_T> asinh(complex<_T> __z) { return std::__times_i(std::asin(std::__over_i(__z))); }

// A real number is a complex one too, and an integer counts as a double.
template <class _T> using __as_real = enable_if_t<is_arithmetic_v<_T>, conditional_t<is_integral_v<_T>, double, _T>>;
template <class _T> constexpr __as_real<_T> real(_T __x) { return __x; }
template <class _T> constexpr __as_real<_T> imag(_T) { return 0; }
template <class _T> constexpr __as_real<_T> norm(_T __x) { return __as_real<_T>(__x) * __x; }
template <class _T> __as_real<_T> arg(_T __x) { return std::arg(complex<__as_real<_T>>(__x)); }
template <class _T> constexpr complex<__as_real<_T>> conj(_T __x) { return std::conj(complex<__as_real<_T>>(__x)); }
template <class _T> complex<__as_real<_T>> proj(_T __x) { return std::proj(complex<__as_real<_T>>(__x)); }

inline namespace literals {
inline namespace complex_literals {
#ifdef __clang__  // NVRTC warns of these suffixes outside a system header.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-literals"
constexpr complex<double> operator""i(long double __y) { return {0, (double)__y}; }
constexpr complex<double> operator""i(unsigned long long __y) { return {0, (double)__y}; }
constexpr complex<float> operator""if(long double __y) { return {0, (float)__y}; }
constexpr complex<float> operator""if(unsigned long long __y) { return {0, (float)__y}; }
#pragma clang diagnostic pop
#endif
}  // namespace complex_literals
}  // namespace literals

}  // namespace std
// clang-format on
