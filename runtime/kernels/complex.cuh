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
COMPLEX(round, Z(::rint(z.real()), ::rint(z.imag())))
COMPLEX(log2, std::log(z) * T(1.44269504088896340736))
COMPLEX(log1p, std::log(Z(z.real() + 1, z.imag())))  // Adding a complex one would lose a zero's sign.
COMPLEX(rsqrt, T(1) / std::sqrt(z))

#define FROM_STD(name) COMPLEX(name, std::name(z))
FROM_STD(sqrt) FROM_STD(exp) FROM_STD(log) FROM_STD(log10)
FROM_STD(sin) FROM_STD(cos) FROM_STD(tan) FROM_STD(asin) FROM_STD(acos) FROM_STD(atan)
FROM_STD(sinh) FROM_STD(cosh) FROM_STD(tanh) FROM_STD(asinh) FROM_STD(acosh) FROM_STD(atanh)
#undef FROM_STD

template <class T>
__device__ Complex<T> sign(Complex<T> z) {
  if (isinf(z.real()) && !isinf(z.imag())) return {sign(z.real()), 0};
  if (isinf(z.imag()) && !isinf(z.real())) return {0, sign(z.imag())};
  return z == Complex<T>() ? Complex<T>() : z / std::abs(z);
}

template <class T>
__device__ Complex<T> expm1(Complex<T> z) {
  const T x = z.real();
  const T y = z.imag();
  if (y == 0) return {x == 0 ? T(0) : ::expm1(x), y};
  if (isinf(x)) return {std::exp(z).real() - 1, std::exp(z).imag()};
  return {::expm1(x) * ::cos(y) - 2 * square(::sin(y / 2)), ::exp(x) * ::sin(y)};
}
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
