// The functions of CUDA's maths library that OpenCL lacks. They are computed in double.
#pragma once

namespace __kjit {

constexpr double pi = 3.14159265358979323846;
constexpr double root_pi = 1.77245385090551602730;
constexpr double infinity = __builtin_inf();

__KJIT_INLINE double erfcx(double x) {
  if (x < -27) return infinity;
  if (x < 25) return exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
  double sum = 1;  // The asymptotic series.
  for (int k = 8; k > 0; --k) sum = 1 - sum * (k - 0.5) / x / x;
  return sum / root_pi / x;
}

/// For `y` up to 1/2. Newton's method on the logarithm, which is nearly a parabola.
__KJIT_INLINE double erfc_tail_inverse(double y) {
  if (y == 0) return infinity;
  double x = sqrt(-log(y));
  for (int i = 0; i < 7; ++i) {
    const double scaled = erfcx(x);
    x += (log(scaled) - fma(x, x, log(y))) * scaled * root_pi / 2;
  }
  return x;
}

__KJIT_INLINE double erfinv(double y) {
  if (fabs(y) > 0.5) return copysign(erfc_tail_inverse(1 - fabs(y)), y);
  double x = y * root_pi / 2;
  for (int i = 0; i < 5; ++i) x -= (erf(x) - y) * exp(x * x) * root_pi / 2;
  return copysign(x, y);
}
__KJIT_INLINE double erfcinv(double y) { return y <= 0.5 ? erfc_tail_inverse(y) : erfinv(1 - y); }
__KJIT_INLINE double normcdfinv(double p) { return -1.41421356237309504880 * erfcinv(2 * p) + 0; }

struct bessel_pair {
  double j, y;
};

/// Hankel's expansion, for orders 0 and 1, and `x` from 25 up.
__KJIT_INLINE bessel_pair bessel_far(int order, double x) {
  if (isinf(x)) return {0, 0};
  double sums[2] = {1, 0}, term = 1;
  for (int k = 1; k < 24; ++k) {
    term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * x * k) * (k % 2 == 0 ? -1 : 1);
    sums[k % 2] += term;
  }
  const double plus = sin(x) + cos(x), minus = sin(x) - cos(x), scale = 1 / (root_pi * sqrt(x));
  const double cosine = order == 0 ? plus : minus, sine = order == 0 ? minus : -plus;
  return {scale * (sums[0] * cosine - sums[1] * sine), scale * (sums[0] * sine + sums[1] * cosine)};
}

struct bessel_values {
  double jn, y0, y1;
};

/// Miller's recurrence for J, from an order so high that its start is forgotten, and Neumann's
/// series for Y over the same terms.
__KJIT_INLINE bessel_values bessel_near(int n, double x) {
  constexpr double euler = 0.57721566490153286061;
  const double logarithm = log(x) + (euler - 0.69314718055994530942);
  if (x < 1e-9)
    return {n == 0 ? 1 : pow(x / 2, (double)n) / tgamma(n + 1.0), 2 / pi * logarithm, -2 / pi / x};
  const double highest = fmax((double)n, x);
  double above = 0, here = 1, wanted = 0, first = 0, norm = 0, even = 0, odd = 0;
  for (int k = 2 * (int)(highest / 2 + 4 * sqrt(highest) + 10); k > 0; --k) {
    const double sign = k / 2 % 2 == 0 ? 1 : -1, m = k / 2;
    if (k == n) wanted = here;
    if (k == 1) first = here;
    if (k % 2 == 0) norm += 2 * here, even += sign * here / m;
    if (k % 2 == 1 && k > 1) odd += sign * k * here / (m * (m + 1));
    const double below = 2 * k / x * here - above, scale = fabs(below) > 1e200 ? 1e-200 : 1;
    above = here * scale, here = below * scale;
    wanted *= scale, first *= scale, norm *= scale, even *= scale, odd *= scale;
  }
  norm += here;
  return {(n == 0 ? here : wanted) / norm, 2 / pi * (logarithm * here - 2 * even) / norm,
          2 / pi * ((logarithm - 1) * first - here / x - odd) / norm};
}

/// From orders 0 and 1 up to `n`.
__KJIT_INLINE double bessel_upwards(int n, double x, double below, double here) {
  for (int k = 1; k < n && !isinf(here); ++k) {
    const double above = 2 * k / x * here - below;
    below = here, here = above;
  }
  return n == 0 ? below : here;
}

__KJIT_INLINE double jn(int n, double x) {
  if (n < 0 || isnan(x)) return __builtin_nan("");
  const double r = fabs(x), sign = n % 2 == 1 && signbit(x) ? -1 : 1;
  if (r < 25 || n > r) return sign * bessel_near(n, r).jn;
  return sign * bessel_upwards(n, r, bessel_far(0, r).j, bessel_far(1, r).j);
}

__KJIT_INLINE double yn(int n, double x) {
  if (n < 0 || !(x >= 0)) return __builtin_nan("");
  if (x >= 25) return bessel_upwards(n, x, bessel_far(0, x).y, bessel_far(1, x).y);
  const bessel_values near = bessel_near(0, fabs(x));
  return bessel_upwards(n, x, near.y0, near.y1);
}

/// The modified function of order 0 or 1: its power series, or the asymptotic one.
__KJIT_INLINE double bessel_i(int order, double x) {
  const double r = fabs(x);
  double term = r < 30 && order == 1 ? r / 2 : 1, sum = term;
  for (int k = 1; k < (r < 30 ? 60 : 20); ++k) {
    term *= r < 30 ? r * r / (4 * k * (k + order))
                   : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * r * k);
    sum += term;
  }
  if (r >= 30) sum = isinf(r) ? r : exp(r / 2) * (sum / sqrt(2 * pi * r)) * exp(r / 2);
  return order == 1 ? copysign(sum, x) : sum;
}

template <class T>
__KJIT_INLINE T length(int count, const T* parts) {
  T result = 0;
  for (int i = 0; i < count; ++i) result = hypot(result, parts[i]);
  return result;
}

}  // namespace __kjit

// clang-format off
#define __KJIT_SPECIAL(name, ...) \
  __KJIT_YIELDING double name(double x) { return __kjit::__VA_ARGS__; } \
  __KJIT_YIELDING float name(float x) { return (float)__kjit::__VA_ARGS__; } \
  __KJIT_YIELDING float name##f(float x) { return (float)__kjit::__VA_ARGS__; }
__KJIT_SPECIAL(erfcx, erfcx(x)) __KJIT_SPECIAL(erfinv, erfinv(x)) __KJIT_SPECIAL(erfcinv, erfcinv(x))
__KJIT_SPECIAL(normcdfinv, normcdfinv(x)) __KJIT_SPECIAL(cyl_bessel_i0, bessel_i(0, x)) __KJIT_SPECIAL(cyl_bessel_i1, bessel_i(1, x))
__KJIT_SPECIAL(j0, jn(0, x)) __KJIT_SPECIAL(j1, jn(1, x)) __KJIT_SPECIAL(y0, yn(0, x)) __KJIT_SPECIAL(y1, yn(1, x))

#define __KJIT_SPECIAL_OF_TYPE(T, f) \
  __KJIT_YIELDING T jn##f(int n, T x) { return (T)__kjit::jn(n, x); } \
  __KJIT_YIELDING T yn##f(int n, T x) { return (T)__kjit::yn(n, x); } \
  __KJIT_YIELDING T norm##f(int count, const T* parts) { return __kjit::length(count, parts); } \
  __KJIT_YIELDING T rnorm##f(int count, const T* parts) { return 1 / __kjit::length(count, parts); } \
  __KJIT_YIELDING T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); } \
  __KJIT_YIELDING T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); } \
  __KJIT_YIELDING T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
__KJIT_SPECIAL_OF_TYPE(double, ) __KJIT_SPECIAL_OF_TYPE(float, f)
__KJIT_YIELDING float jn(int n, float x) { return jnf(n, x); }
__KJIT_YIELDING float yn(int n, float x) { return ynf(n, x); }
// clang-format on
