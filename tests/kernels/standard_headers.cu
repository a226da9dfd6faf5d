#include <assert.h>
#include <cuda_runtime.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

#include "check.cuh"

static_assert(sizeof(std::int64_t) == 8 && sizeof(uint8_t) == 1 && sizeof(uintptr_t) == 8);
static_assert(std::is_same_v<std::make_unsigned_t<const short>, const unsigned short>);
static_assert(std::is_same_v<std::common_type_t<int, float, char>, float>);
static_assert(std::is_same_v<std::decay_t<const int (&)[3]>, const int*>);
static_assert(std::is_signed_v<float> && !std::is_signed_v<int*> && std::is_unsigned_v<bool>);
static_assert(std::is_convertible_v<int, float> && !std::is_convertible_v<int*, float>);
static_assert(std::is_pointer_v<int* const> && std::is_trivially_copyable_v<std::array<int, 2>>);
static_assert(std::numeric_limits<int8_t>::min() == -128 &&
              std::numeric_limits<uint64_t>::max() == UINT64_MAX);
static_assert(std::numeric_limits<long long>::lowest() == LLONG_MIN &&
              std::numeric_limits<int>::digits10 == 9);
static_assert(std::make_index_sequence<5>::size() == 5 && offsetof(float4, z) == 8);

const int primes[] = {2, 3, 5, 7};
constexpr float scale = 2.5f;
static int unannotated(int x) { return primes[x] * 2; }

SELF_CHECK(check) {
  CHECK(unannotated(one + 1) == 10 && scale * one == 2.5f);
  CHECK(1 + std::numeric_limits<float>::epsilon() * one > 1 &&
        std::numeric_limits<double>::max() == DBL_MAX);
  CHECK(std::isinf(std::numeric_limits<float>::infinity() * one) && std::isnan(NAN * one) &&
        INFINITY > FLT_MAX);
  CHECK(std::numeric_limits<float>::denorm_min() == __int_as_float(one));
  CHECK_NEAR(std::sin(M_PI_2 * one), 1);
  CHECK_NEAR(std::sqrt(16 * one) + std::pow(2 * one, 3) + std::pow(3.0f * one, 2.0), 21);
  CHECK(std::abs(-2 * one) == 2 && std::abs(-2.5 * one) == 2.5 && std::pow(2.0f * one, 3) == 8);

  std::array<int, 3> items{3 * one, 1, 2};
  std::swap(items[0], items[2]);
  const auto [a, b, c] = items;
  CHECK(a == 2 && b == 1 && c == 3 && std::max({a, b, c}) == 3 && std::min(a, b) == 1 &&
        std::clamp(9, b, c) == 3);
  const auto pair = std::make_pair(one, 2.0f);
  CHECK(pair < std::make_pair(one, 3.0f) && std::plus<>{}(pair.first, pair.second) == 3);
  int copy = 0;
  std::memcpy(&copy, &one, sizeof copy);
  CHECK(*new (&copy) int(copy + 1) == 2);

  const std::complex<float> z(3.0f * one, 4);
  CHECK(std::abs(z) == 5 && z * std::conj(z) == 25.0f && (z + 1.0f).real() == 4);
  CHECK_NEAR((z / std::complex<float>(1, 2)).imag(), -0.4);
  CHECK_NEAR(std::sqrt(z).imag(), 1);
  CHECK_NEAR(std::exp(std::log(z)).real(), 3);
  CHECK_NEAR(std::sin(z).real(), 3.853738);
  assert(one == 1);
}
