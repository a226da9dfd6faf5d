// float32's commonest functions as straight code, which a CPU's compiler vectorizes. An OpenCL
// driver's own are calls, one for each element. The polynomials are minimax fits.
#pragma once

namespace arrays::vector_math {

/// Adding this leaves a number's nearest integer in the low bits of the sum.
constexpr float rounding_shift = 0x1.8p23F;

__device__ inline float power_of_two(int exponent) {
  return __uint_as_float(unsigned(exponent + 127) << 23);
}

/// e^x as 2^exponent * (1 + fraction).
struct Exponential {
  int exponent;
  float fraction;

  __device__ explicit Exponential(float x) {
    const float shifted = fmaf(x, 1.44269504F, rounding_shift);
    const float k = shifted - rounding_shift;
    const float r = fmaf(k, 0x1.05c61p-29F, fmaf(k, -0x1.62e43p-1F, x));
    float p = fmaf(0.00138825178F, r, 0.00836653821F);
    p = fmaf(fmaf(fmaf(p, r, 0.0416672006F), r, 0.166665435F), r, 0.49999997F);
    exponent = int(__float_as_uint(shifted) - __float_as_uint(rounding_shift));
    fraction = fmaf(r * r, p, r);
  }
};

__device__ inline float exp(float x) {
  const float below_top = x > 89 ? 89 : x;
  const Exponential e(below_top < -104 ? -104 : below_top);
  // In two steps, since the result may be subnormal or infinite.
  const float half_scale = power_of_two(e.exponent >> 1);
  return fmaf(e.fraction, half_scale, half_scale) * power_of_two(e.exponent - (e.exponent >> 1));
}

__device__ inline float with_sign_flipped(float x, unsigned sign_bit) {
  return __uint_as_float(__float_as_uint(x) ^ (sign_bit & 0x80000000));
}
__device__ inline float size_of(float x) { return with_sign_flipped(x, __float_as_uint(x)); }

__device__ inline float tanh(float x) {
  const Exponential e(size_of(x) > 10 ? 20 : 2 * size_of(x));
  const float scale = power_of_two(e.exponent);
  const float expm1 = fmaf(e.fraction, scale, scale - 1);
  return with_sign_flipped(expm1 / (expm1 + 2), __float_as_uint(x));
}

/// Whether `sin` and `cos` below may be given it.
__device__ inline bool is_small_angle(float x) { return size_of(x) < 0x1p15F; }

/// sin(x - turns * pi), where that difference is within a right angle.
__device__ inline float reduced_sine(float x, float turns) {
  const float r =
      fmaf(turns, 0x1.ee59dap-49F, fmaf(turns, 0x1.777a5cp-24F, fmaf(turns, -0x1.921fb6p+1F, x)));
  const float s = r * r;
  const float p =
      fmaf(fmaf(fmaf(2.60428192e-6F, s, -0.00019808959F), s, 0.0083330581F), s, -0.166666597F);
  return fmaf(r * s, p, r);
}

__device__ inline float sin(float x) {
  const float shifted = fmaf(size_of(x), 0.318309886F, rounding_shift);
  return with_sign_flipped(reduced_sine(size_of(x), shifted - rounding_shift),
                           __float_as_uint(x) ^ __float_as_uint(shifted) << 31);
}

__device__ inline float cos(float x) {
  const float shifted = fmaf(size_of(x), 0.318309886F, 0.5F) + rounding_shift;
  return with_sign_flipped(reduced_sine(size_of(x), shifted - rounding_shift - 0.5F),
                           __float_as_uint(shifted) << 31);
}

}  // namespace arrays::vector_math
