// Counter-based random numbers: Philox 4x32 with 10 rounds, from Salmon and others, "Parallel
// random numbers: as easy as 1, 2, 3" (2011).
//
// They use only sums and products of floats, which every device rounds alike. Quotients, roots and
// the maths library differ in their last bits.
#pragma once

#include "numbers.cuh"

namespace arrays::philox {

using Word = unsigned long long;

struct Block {
  Word first, second;
};

__device__ inline Block block(Word counter, Word seed) {
  unsigned a = unsigned(counter), b = unsigned(counter >> 32), c = 0, d = 0;
#pragma unroll
  for (unsigned round = 0; round < 10; ++round) {
    const Word low = Word(0xD2511F53) * a;
    const Word high = Word(0xCD9E8D57) * c;
    a = unsigned(high >> 32) ^ b ^ (unsigned(seed) + round * 0x9E3779B9);
    c = unsigned(low >> 32) ^ d ^ (unsigned(seed >> 32) + round * 0xBB67AE85);
    b = unsigned(high);
    d = unsigned(low);
  }
  return {Word(b) << 32 | a, Word(d) << 32 | c};
}

/// A word's highest `digits` bits, as a fraction.
template <class T>
__device__ T fraction(Word word, int digits = std::numeric_limits<T>::digits) {
  word &= ~Word(0) << (64 - digits);
  return sizeof(T) == 4 ? T(int(word >> 40)) * T(0x1p-24)
                        : T(static_cast<long long>(word >> 11)) * T(0x1p-53);
}

/// By Newton's method for the reciprocal root, from the guess that halves a float's exponent.
template <class T>
__device__ T square_root(T x) {
  T y = __uint_as_float(0x5F370000 - (__float_as_uint(float(x)) >> 1));
#pragma unroll
  for (int i = 0; i < (sizeof(T) == 4 ? 3 : 4); ++i) y = y + y * (T(0.5) - T(0.5) * x * y * y);
  return x * y;
}

/// Of a number in (0, 1], by the series of the inverse hyperbolic tangent.
template <class T>
__device__ T logarithm(T x) {
  const int exponent = int(__float_as_uint(float(x)) - __float_as_uint(0.70710678F)) >> 23;
  const T mantissa = x * T(__uint_as_float(unsigned(127 - exponent) << 23));
  T reciprocal = T(0.5);
#pragma unroll
  for (int i = 0; i < (sizeof(T) == 4 ? 4 : 5); ++i)
    reciprocal = reciprocal + reciprocal * (1 - (mantissa + 1) * reciprocal);
  const T s = (mantissa - 1) * reciprocal;
  T series = 0;
  unrolled<sizeof(T) == 4 ? 5 : 11>([&](auto i) {
    constexpr T coefficient = 1.0 / (2 * ((sizeof(T) == 4 ? 4 : 10) - decltype(i)::value) + 1);
    series = series * (s * s) + coefficient;
  });
  return T(exponent) * T(0.693147180559945309417) + 2 * s * series;
}

/// Of an angle within a right one, by Taylor's series.
template <class T>
__device__ T sine(T x) {
  constexpr int terms = sizeof(T) == 4 ? 6 : 11;
  T series = 1;
  unrolled<terms>([&](auto i) {
    constexpr int n = 2 * (terms - decltype(i)::value);
    constexpr T coefficient = 1.0 / (n * (n + 1));
    series = 1 - x * x * coefficient * series;
  });
  return x * series;
}

/// Box and Muller's transform.
template <class T>
__device__ T normal(Block words) {
  const T radius = square_root(0 - 2 * logarithm(1 - fraction<T>(words.first)));
  return radius * sine((fraction<T>(words.second) - T(0.5)) * T(3.14159265358979323846));
}

}  // namespace arrays::philox

// The last argument is there for its type, and `random_uniform`'s is how many bits to take.
namespace arrays::functions {

__device__ inline philox::Word random_bits(philox::Word counter, philox::Word seed) {
  return philox::block(counter, seed).first;
}
template <class T>
__device__ T random_uniform(philox::Word counter, philox::Word seed, T digits) {
  return philox::fraction<T>(random_bits(counter, seed), int(digits));
}
template <class T>
__device__ T random_normal(philox::Word counter, philox::Word seed, T) {
  return philox::normal<T>(philox::block(counter, seed));
}

}  // namespace arrays::functions
