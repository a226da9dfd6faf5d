#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "check.cuh"

SELF_CHECK(check) {
  const float x = one;
  // Ties go to even; subnormals and overflow included.
  CHECK(__half_as_ushort(__float2half(x)) == 0x3c00 &&
        __half_as_ushort(__float2half(2049 * x)) == 0x6800);
  CHECK(__half_as_ushort(__float2half(2051 * x)) == 0x6802 &&
        __half_as_ushort(__float2half(-0x1p-24f * x)) == 0x8001);
  CHECK(__half_as_ushort(__float2half(0x1p-25f * x)) == 0 &&
        __half_as_ushort(__float2half(0x1.8p-25f * x)) == 1);
  CHECK(__half2float(__float2half(65519 * x)) == 65504 && __hisinf(__float2half(65520 * x)));
  CHECK(__hisnan(__float2half(sqrtf(-x))) &&
        __half_as_ushort(__double2half(1.0004882812500002 * x)) == 0x3c01);
  for (unsigned bits = threadIdx.x; bits <= 0x7c00; bits += blockDim.x) {
    CHECK(__half_as_ushort(__float2half(__half2float(__ushort_as_half(bits)))) == bits);
    CHECK(__bfloat16_as_ushort(__float2bfloat16(__bfloat162float(__ushort_as_bfloat16(bits)))) ==
          bits);
  }

  const __half a = __float2half(1.5f * x), b = __float2half(0.25f);
  CHECK(__half2float(a + b) == 1.75f && __half2float(__hfma(a, a, b)) == 2.5f && __hgt(a, b) &&
        b < a);
  CHECK(__half2float(__hmax(a, b)) == 1.5f && __half2float(hsqrt(b)) == 0.5f &&
        __half2float(-a / b) == -6);
  const float2 pair = __half22float2(__hmul2(__halves2half2(a, b), __floats2half2_rn(2, 4)));
  CHECK(pair.x == 3 && pair.y == 1 && sizeof(__half2) == 4 && alignof(__half2) == 4);

  const __nv_bfloat16 c = __float2bfloat16(257 * x);
  CHECK(__bfloat162float(c) == 256 && __bfloat162float(c * __float2bfloat16(3)) == 768);
  CHECK(__high2float(__hadd2(__floats2bfloat162_rn(1, x), __floats2bfloat162_rn(2, 5))) == 6);

  CHECK(__nv_fp8_e4m3(x).__x == 0x38 && float(__nv_fp8_e4m3(1000 * x)) == 448 &&
        float(__nv_fp8_e4m3(17 * x)) == 16);
  CHECK(float(__nv_fp8_e4m3(0x1p-9f * x)) == 0x1p-9f && isnan(float(__nv_fp8_e4m3(sqrtf(-x)))));
  CHECK(__nv_fp8_e5m2(-x).__x == 0xbc && float(__nv_fp8_e5m2(1e9f * x)) == 57344);
}
