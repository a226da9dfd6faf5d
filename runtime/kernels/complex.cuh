// The elementwise functions of complex numbers.
#pragma once

#include "functions.cuh"

// clang-format off
namespace arrays::functions {

#define COMPLEX(name, ...) \
  template <class T> __device__ auto name(Complex<T> z) { \
    using Z [[maybe_unused]] = Complex<T>; \
    return __VA_ARGS__; \
  }

COMPLEX(real, z.real()) COMPLEX(imag, z.imag()) COMPLEX(conj, std::conj(z)) COMPLEX(abs, std::abs(z))
COMPLEX(isinf, isinf(z.real()) || isinf(z.imag()))
COMPLEX(isfinite, isfinite(z.real()) && isfinite(z.imag()))
COMPLEX(sign, z == Z() ? Z() : z / std::abs(z))
COMPLEX(round, Z(::rint(z.real()), ::rint(z.imag())))
COMPLEX(times_i, Z(-z.imag(), z.real()))
COMPLEX(over_i, Z(z.imag(), -z.real()))
COMPLEX(shifted, Z(z.real() + 1, z.imag()))  // Adding a complex one would lose a zero's sign.

COMPLEX(sqrt, std::sqrt(z)) COMPLEX(exp, std::exp(z)) COMPLEX(log, std::log(z))
COMPLEX(sin, std::sin(z)) COMPLEX(cos, std::cos(z)) COMPLEX(sinh, std::sinh(z)) COMPLEX(cosh, std::cosh(z))
COMPLEX(log2, std::log(z) * T(1.44269504088896340736))
COMPLEX(log10, std::log(z) * T(0.43429448190325182765))
COMPLEX(log1p, std::log(shifted(z)))
COMPLEX(expm1, Z(::expm1(z.real()) * ::cos(z.imag()) - 2 * square(::sin(z.imag() / 2)),
                 ::exp(z.real()) * ::sin(z.imag())))
    // clang-format on

    template <class T>
    __device__ Complex<T> tanh(Complex<T> z) {
  const T t = ::tanh(z.real());
  const T u = ::tan(z.imag());
  return Complex<T>(t, u) / Complex<T>(1, t * u);
}

// The inverses go through two square roots, which puts each branch cut on the right side.
template <class T>
__device__ Complex<T> asin(Complex<T> z) {
  const Complex<T> a = std::sqrt(shifted(-z));
  const Complex<T> b = std::sqrt(shifted(z));
  return {::atan2(z.real(), (a * b).real()), ::asinh((std::conj(a) * b).imag())};
}

template <class T>
__device__ Complex<T> acos(Complex<T> z) {
  const Complex<T> a = std::sqrt(shifted(-z));
  const Complex<T> b = std::sqrt(shifted(z));
  return {2 * ::atan2(a.real(), b.real()), ::asinh((std::conj(b) * a).imag())};
}

template <class T>
__device__ Complex<T> acosh(Complex<T> z) {
  const Complex<T> w = acos(z);
  return {::fabs(w.imag()), ::copysign(w.real(), z.imag())};
}

template <class T>
__device__ Complex<T> atanh(Complex<T> z) {
  const T x = ::fabs(z.real());
  const T y = z.imag();
  return {::copysign(::log1p(4 * x / (square(1 - x) + y * y)) / 4, z.real()),
          ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// clang-format off
COMPLEX(tan, over_i(tanh(times_i(z))))
COMPLEX(asinh, over_i(asin(times_i(z))))
COMPLEX(atan, over_i(atanh(times_i(z))))
// clang-format on

/// A small whole power is multiplied out, so that it is exact where it can be.
template <class T>
__device__ Complex<T> pow(Complex<T> z, Complex<T> power) {
  const T whole = ::trunc(power.real());
  if (power != whole || ::fabs(whole) >= 100) return std::pow(z, power);
  Complex<T> result = 1;
  for (int n = int(::fabs(whole)); n > 0; n >>= 1, z = z * z) result = n & 1 ? result * z : result;
  return whole < 0 ? T(1) / result : result;
}

#undef COMPLEX

}  // namespace arrays::functions
