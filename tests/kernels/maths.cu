#include "check.cuh"

template <class T>
__device__ void check_functions(int* failed_line, T x) {
  CHECK_NEAR(sin(x), 0.479425539);
  CHECK_NEAR(cos(x) + tan(x), 1.423885052);
  CHECK_NEAR(asin(x) + acos(x) * atan(x), 1.009129416);
  CHECK_NEAR(sinh(x) + cosh(x) * tanh(x), 1.042190611);
  CHECK_NEAR(exp(x) + exp2(x) + exp10(x) + expm1(x), 6.873933764);
  CHECK_NEAR(log(x) + log2(x) + log10(x) + log1p(x), -1.588712068);
  CHECK_NEAR(sqrt(x) + rsqrt(x) + cbrt(x), 2.915020870);
  CHECK_NEAR(erf(x) - erfc(x) + lgamma(x) + tgamma(x), 2.385818549);
  CHECK_NEAR(pow(x, x) + atan2(x, T(2)) + hypot(x, T(1.2)), 2.252085444);
  CHECK_NEAR(normcdf(x) + sinpi(x), 1.691462461);
  CHECK(floor(-x) == -1 && ceil(x) == 1 && round(x) == 1 && rint(x) == 0 && trunc(-3 * x) == -1);
  CHECK(fmod(7 * x, T(2)) == 1.5 && fma(x, x, x) == 0.75 && copysign(x, T(-1)) == -x &&
        ldexp(x, 3) == 4);
  CHECK(fmin(x, T(NAN)) == x && max(x, T(2)) == 2 && lround(5 * x) == 3 && llrint(5 * x) == 2);
  CHECK(isnan(sqrt(-x)) && isinf(1 / (x - x)) && isfinite(x) && signbit(-x) && !signbit(x));
  int exponent = 0;
  T whole = 0;
  CHECK(frexp(12 * x, &exponent) == 0.75 && exponent == 3 && modf(-5 * x, &whole) == -x &&
        whole == -2);
}

SELF_CHECK(check) {
  check_functions(failed_line, 0.5f * one);
  check_functions(failed_line, 0.5 * one);
  CHECK((unsigned)(-5.0f * one) == 0 && (int)(3e10f * one) == 2147483647 && (int)(NAN * one) == 0 &&
        (int)(-2.5 * one) == -2);
  float s, c;
  sincosf(0.5f * one, &s, &c);
  CHECK_NEAR(s * s + c * c, 1);
  CHECK_NEAR(__expf(1.0f * one) + __logf(2.0f * one) + __fdividef(1, 4.0f * one), 3.661429009);
  CHECK(min(-one, 2) == -1 && max(3U * one, 2U) == 3 && abs(-7LL * one) == 7 &&
        __saturatef(2.0f * one) == 1);

  CHECK(min(7 * one, 9U) / 2 == 3 && max(-one, 2U) == ~0U && min(5L * one, 7UL) / 2 == 2);
  CHECK(__hadd(-3 * one, 0) == -2 && __rhadd(2147483647, one) == 1 << 30 &&
        __uhadd(~0U, one) == 1U << 31);
  CHECK(__popc(one) - 2 < 0 && __ffs(one) - 2 < 0 && ldexp(3 * one, 1) == 6 && !isnan(one));

  CHECK(__popc(0xf0f0 * one) == 8 && __popcll(~0ULL * one) == 64 && __clz(one) == 31 &&
        __clz(one - 1) == 32);
  CHECK(__ffs(8 * one) == 4 && __ffs(one - 1) == 0 && __ffsll(1LL << 40 * one) == 41 &&
        __clzll(one) == 63);
  CHECK(__brev(6 * one) == 0x60000000 && __brevll(one) == 1ULL << 63);
  CHECK(__byte_perm(0x33221100 * one, 0x77665544, 0x0147) == 0x00114477);
  CHECK(__umulhi(0x80000000U * one, 6) == 3 && __mulhi(-one, 5) == -1 &&
        __umul64hi(1ULL << 63, 4 * one) == 2);
  CHECK(__mul24(-3 * one, 5) == -15 && __sad(2 * one, 7, 1) == 6 &&
        __funnelshift_l(0x80000000U, one, 1) == 3);
  CHECK(__dp4a(0x01ff0203 * one, 0x02020202, 1) == 11);
  CHECK(__float_as_uint(1.0f * one) == 0x3f800000 &&
        __longlong_as_double(0x4000000000000000LL * one) == 2);
  CHECK(__float2int_rn(2.5f * one) == 2 && __float2int_rd(-0.5f * one) == -1 &&
        __double2ll_ru(2.1 * one) == 3);
  CHECK(__float2int_rz(1e20f * one) == 2147483647 && __float2uint_rz(-3.0f * one) == 0 &&
        __ldg(failed_line) >= 0);
}
