// The less common parts of CUDA's library. It includes nothing for the built-in ones, as under
// nvcc.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <tuple>

#include "check.cuh"

template <class T, class Pair>
__device__ void check_small_float(int* failed_line, int one) {
  __shared__ T cells[128];
  volatile T* const mine = cells + 2 * threadIdx.x;
  const T three = 3.0f * one;
  mine[0] = three;
  T copy = mine[0];
  CHECK((float)copy++ == 3 && (float)++copy == 5 && (float)copy-- == 5 && (float)+copy == 4);
  CHECK((float)__hadd_sat(three, three) == 1 && (float)__hfma_relu(three, -three, three) == 0);
  const T nan = NAN * one;
  CHECK(__hisnan(__hmax_nan(three, nan)) && __hgtu(nan, three) && !__hne(nan, three));

  const Pair pair(three, copy), swapped = __lowhigh2highlow(pair);
  CHECK(__hlt2_mask(pair, swapped) == 0xffff && !__hblt2(pair, swapped) && pair == pair);
  CHECK(__low2float(__hcmadd(pair, pair, pair)) == -4 &&
        __high2float(__hcmadd(pair, pair, pair)) == 28);
}

__device__ int anchor = 42;
struct Reference {
  int* target;
  int offset;
};

SELF_CHECK(check) {
  check_small_float<half, half2>(failed_line, one);
  check_small_float<__nv_bfloat16, __nv_bfloat162>(failed_line, one);
  CHECK(__half2int_rn(half(2.5f * one)) == 2 && __half2int_ru(half(2.5f * one)) == 3);
  CHECK((float)__int2half_rz(2051 * one) == 2050 &&
        (float)__float2half_ru(1e-9f * one) == 0x1p-24f);
  CHECK(__half2char_rz(half(300.0f * one)) == 127 && (float)__float2half_rd(1e9f * one) == 65504);

  const unsigned bytes = 0x807f01ffU * one;
  CHECK(__vadd4(bytes, 0x01010101) == 0x81800200 && __vaddss4(bytes, 0xff010101) == 0x807f0200);
  CHECK(__vaddus4(bytes, 0x01010101) == 0x818002ff && __vabsss4(bytes) == 0x7f7f0101);
  CHECK(__vsadu4(bytes, 0) == 511 && __vcmplts4(bytes, 0) == 0xff0000ff &&
        __vsetgtu2(bytes, 0x02000200) == 0x10000);
  CHECK(__vavgs2(bytes, 0) == 0xc03f0100 && __vimax3_s32_relu(-one, -2, -3) == 0);
  CHECK(__dp2a_hi(0x0002ffff * one, 0x03040000, 1) == 3 && __fns(0xf0U * one, 0, 2) == 5);
  CHECK(__funnelshift_lc(1, 2, 40 * one) == 1 && __funnelshift_rc(1, 2, 40 * one) == 2);
  CHECK(__fadd_ru(1, 1e-20f * one) == 1 + 0x1p-23f && __int2float_rz(0x1ffffff * one) == 0x1fffffe);
  CHECK(sizeof(clock_t) == 8 && UINT8_C(1) + INT16_C(1) + INT_LEAST8_MAX == 129 &&
        INTMAX_MAX == INT64_MAX);

  const cuComplex z = make_cuComplex(3 * one, 4), quotient = cuCdivf(cuCmulf(z, z), z);
  CHECK(cuCabsf(z) == 5 && cuCimag(cuConj(cuComplexFloatToDouble(z))) == -4);
  CHECK_NEAR(cuCimagf(quotient), 4);

  int low_bits = 0;
  CHECK(std::isnan(one) + std::isnormal(1e-40f * one) + std::isunordered(one, 1.0f) == 0);
  CHECK(std::fpclassify(1e-40 * one) == FP_NORMAL && std::remquo(7.0 * one, 2.0, &low_bits) == -1 &&
        low_bits == 4);
  CHECK_NEAR(std::erf(one) + std::hypot(2.0f * one, 3.0f, 6.0f), 7.8427007929);

  std::tuple<int, float> both(one, 2.5f);
  auto [first, second] = both;
  int tied = 0;
  std::tie(tied, std::ignore) = std::make_tuple(first + 1, second);
  const auto longer = std::tuple_cat(both, std::make_tuple('x'));
  CHECK(tied == 2 && std::get<char>(longer) == 'x' && both < std::make_tuple(1, 3.0f));
  CHECK(std::apply([](int a, float b) { return a + b; }, both) == 3.5f);

  const Reference reference = {&anchor, 7};
  CHECK(*reference.target + reference.offset == 49);
}
