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
template <class _T> constexpr complex<_T> __times_i(complex<_T> __z) { return {-__z.imag(), __z.real()}; }
template <class _T> constexpr complex<_T> __over_i(complex<_T> __z) { return {__z.imag(), -__z.real()}; }

// Infinities, NaNs and signed zeros give the results of C's Annex G.
template <class _T> complex<_T> exp(complex<_T> __z) {
  const _T __r = ::exp(__z.real()), __y = __z.imag();
  if (__y == 0) return {__r, __y};
  if (::isinf(__z.real()) && !::isfinite(__y)) return {__r, __r == 0 ? __r : __y - __y};
  return std::polar(__r, __y);
}
template <class _T> complex<_T> log(complex<_T> __z) { return {::log(std::abs(__z)), std::arg(__z)}; }
template <class _T> complex<_T> sqrt(complex<_T> __z) {
  if (::isinf(__z.imag())) return {::fabs(__z.imag()), __z.imag()};
  const _T __big = ::sqrt(std::abs(__z) / 2 + ::fabs(__z.real()) / 2);
  const _T __small = __big == 0 ? _T(0) : ::fabs(__z.imag()) / (2 * __big);
  return __z.real() >= 0 ? complex<_T>(__big, ::copysign(__small, __z.imag())) : complex<_T>(__small, ::copysign(__big, __z.imag()));
}
template <class _T, class _U> complex<_T> pow(complex<_T> __z, _U __power) {
  const complex<_T> __p(__power);
  return __p == _T(0) ? complex<_T>(1) : __z == _T(0) ? complex<_T>() : std::exp(__p * std::log(__z));
}
template <class _T> complex<_T> sinh(complex<_T> __z) {
  const _T __x = __z.real(), __y = __z.imag();
  if (__y == 0) return {::sinh(__x), __y};
  if (!::isfinite(__y) && (__x == 0 || ::isinf(__x))) return {__x, __y - __y};
  return {::sinh(__x) * ::cos(__y), ::cosh(__x) * ::sin(__y)};
}
template <class _T> complex<_T> cosh(complex<_T> __z) {
  const _T __x = __z.real(), __y = __z.imag();
  if (__y == 0) return {::cosh(__x), ::copysign(_T(1), __x) * __y};
  if (!::isfinite(__y) && __x == 0) return {__y - __y, __x};
  if (!::isfinite(__y) && ::isinf(__x)) return {::fabs(__x), __y - __y};
  return {::cosh(__x) * ::cos(__y), ::sinh(__x) * ::sin(__y)};
}
template <class _T> complex<_T> sin(complex<_T> __z) { return std::__over_i(std::sinh(std::__times_i(__z))); }
template <class _T> complex<_T> cos(complex<_T> __z) { return std::cosh(std::__times_i(__z)); }
template <class _T> complex<_T> pow(_T __x, complex<_T> __power) { return std::pow(complex<_T>(__x), __power); }

// Sources for release 0.1 had to define the rest themselves. Declared this way, these lose to theirs.
template <class _Z> struct __part_of {};
template <class _T> struct __part_of<complex<_T>> { using type = _T; };
#define __KJIT_OF_COMPLEX template <class _Z, class _T = typename __part_of<_Z>::type> _Z

__KJIT_OF_COMPLEX log10(_Z __z) { return std::log(__z) / _T(M_LN10); }
__KJIT_OF_COMPLEX proj(_Z __z) { return ::isinf(__z.real()) || ::isinf(__z.imag()) ? _Z(INFINITY, ::copysign(_T(0), __z.imag())) : __z; }

// These follow Kahan's "Branch cuts for complex elementary functions", which keeps zeros' signs.
template <class _T> complex<_T> __root_of_one_plus(complex<_T> __z) { return std::sqrt(complex<_T>(1 + __z.real(), __z.imag())); }
// Whether 1 is lost beside it, so that an inverse sine's size is the logarithm of twice its own.
template <class _T> bool __is_huge(complex<_T> __z) { return ::fabs(__z.real()) > _T(1e9) || ::fabs(__z.imag()) > _T(1e9); }
template <class _T> _T __log_of_twice(complex<_T> __z) { return ::log(std::abs(__z / _T(2))) + _T(2 * M_LN2); }
__KJIT_OF_COMPLEX tanh(_Z __z) {
  const _T __x = __z.real(), __y = __z.imag();
  if (__y == 0) return {::tanh(__x), __y};
  if (!::isfinite(__y) && __x == 0) return {__x, __y - __y};
  if (!::isfinite(__y) && ::isinf(__x)) return {::copysign(_T(1), __x), ::copysign(_T(0), __y)};
  if (::fabs(__x) > 22 && ::isfinite(__y)) return {::copysign(_T(1), __x), 4 * ::sin(__y) * ::cos(__y) * ::exp(-2 * ::fabs(__x))};
  const _T __t = ::tan(__y), __s = ::sinh(__x), __b = 1 + __t * __t;
  return _Z(__b * ::sqrt(1 + __s * __s) * __s, __t) / (1 + __b * __s * __s);
}
__KJIT_OF_COMPLEX asin(_Z __z) {
  if (__z.real() == 0) return {__z.real(), ::asinh(__z.imag())};
  if (std::__is_huge(__z)) return {::atan2(__z.real(), ::fabs(__z.imag())), ::copysign(std::__log_of_twice(__z), __z.imag())};
  const _Z __m = std::__root_of_one_plus(-__z), __p = std::__root_of_one_plus(__z);
  return {::atan2(__z.real(), (__m * __p).real()), ::asinh((std::conj(__m) * __p).imag())};
}
__KJIT_OF_COMPLEX acos(_Z __z) {
  if (__z.real() == 0) return {_T(M_PI_2), -::asinh(__z.imag())};
  if (std::__is_huge(__z)) return {::atan2(::fabs(__z.imag()), __z.real()), -::copysign(std::__log_of_twice(__z), __z.imag())};
  const _Z __m = std::__root_of_one_plus(-__z), __p = std::__root_of_one_plus(__z);
  return {2 * ::atan2(__m.real(), __p.real()), ::asinh((std::conj(__p) * __m).imag())};
}
__KJIT_OF_COMPLEX acosh(_Z __z) {
  const _Z __w = std::acos(__z);
  return {::fabs(__w.imag()), ::copysign(__w.real(), __z.imag())};
}
__KJIT_OF_COMPLEX atanh(_Z __z) {
  const _T __x = ::fabs(__z.real()), __y = __z.imag(), __distance = ::hypot(1 - __x, __y);
  if (__x == 0) return {__z.real(), ::atan(__y)};
  if (::isinf(__x) || ::isinf(__y)) return {::copysign(_T(0), __z.real()), ::isnan(__y) ? __y : ::copysign(_T(M_PI_2), __y)};
  return {::copysign(::log1p(__x / __distance / __distance * 4) / 4, __z.real()), ::atan2(__y, ((1 - __x) * (1 + __x) - __y * __y) / 2) / 2};
}
__KJIT_OF_COMPLEX tan(_Z __z) { return std::__over_i(std::tanh(std::__times_i(__z))); }
__KJIT_OF_COMPLEX atan(_Z __z) { return std::__over_i(std::atanh(std::__times_i(__z))); }
__KJIT_OF_COMPLEX asinh(_Z __z) { return std::__times_i(std::asin(std::__over_i(__z))); }
#undef __KJIT_OF_COMPLEX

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
