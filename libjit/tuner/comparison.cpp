#include "tuner/comparison.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/text.h"
#include "core/dtypes.h"

namespace kjit::tuner {
namespace {

/// Holds every 64-bit integer, on both platforms.
using Real = long double;

template <class T>
T load(const Elements& elements, std::size_t index) {
  T value;
  std::memcpy(&value, elements.bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

/// A sign, an exponent and a fraction. float8_e4m3 alone has no infinity, and only one NaN.
double small_float(unsigned bits, int exponent_bits, int fraction_bits, bool has_infinity = true) {
  const unsigned top = (1U << exponent_bits) - 1;
  const unsigned one = 1U << fraction_bits;
  const unsigned exponent = bits >> fraction_bits & top;
  const unsigned fraction = bits % one;
  const double sign = bits >> (exponent_bits + fraction_bits) != 0 ? -1 : 1;
  if (exponent == top && (has_infinity || fraction == one - 1)) {
    return fraction == 0 ? sign * HUGE_VAL : NAN;
  }
  return sign * std::ldexp(exponent == 0 ? 2 * fraction : one + fraction,
                           static_cast<int>(exponent - top / 2) - fraction_bits);
}

/// A complex element is two numbers.
Real number_at(const Elements& e, std::size_t i) {
  switch (e.dtype) {
    case int8: return load<std::int8_t>(e, i);
    case int16: return load<std::int16_t>(e, i);
    case int32: return load<std::int32_t>(e, i);
    case int64: return load<std::int64_t>(e, i);
    case bool_:
    case uint8: return load<std::uint8_t>(e, i);
    case uint16: return load<std::uint16_t>(e, i);
    case uint32: return load<std::uint32_t>(e, i);
    case uint64: return load<std::uint64_t>(e, i);
    case float8_e4m3: return small_float(load<std::uint8_t>(e, i), 4, 3, false);
    case float8_e5m2: return small_float(load<std::uint8_t>(e, i), 5, 2);
    case float16: return small_float(load<std::uint16_t>(e, i), 5, 10);
    case bfloat16: return small_float(load<std::uint16_t>(e, i), 8, 7);
    case float32:
    case complex64: return load<float>(e, i);
    case float64:
    case complex128: break;
  }
  return load<double>(e, i);
}

std::string shown(Real number, DType dtype) {
  std::array<char, 64> digits{};
  const int precision = is_integer(dtype) ? 20 : size_of(dtype) < 8 || dtype == complex64 ? 7 : 16;
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, precision)
              .ptr};
}

/// The mean size. Infinities count for nothing, and so does a mask, such as -1e9 or -FLT_MAX,
/// beside which any error in the other elements would look small.
Real typical_size(const Elements& elements, std::size_t count) {
  constexpr Real least_mask = 1e4;
  Real mask = least_mask;
  for (std::size_t i = 0; i < count; ++i) {
    if (const Real size = std::abs(number_at(elements, i)); std::isfinite(size)) {
      mask = std::max(mask, size);
    }
  }
  Real sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (const Real size = std::abs(number_at(elements, i)); size < mask) sum += size;
  }
  return sum / static_cast<Real>(count);
}

}  // namespace

double default_tolerance(DType dtype) {
  switch (dtype) {
    case float8_e4m3:
    case float8_e5m2: return 0.125;
    case bfloat16: return 1e-2;
    case float16: return 2e-3;
    case float32:
    case complex64: return 1e-4;
    case float64:
    case complex128: return 1e-10;
    default: return 0;
  }
}

std::optional<std::string> first_difference(const Elements& actual, const Elements& expected,
                                            double tolerance) {
  if (actual.dtype == expected.dtype && actual.bytes == expected.bytes) return std::nullopt;
  const std::size_t parts = is_complex(actual.dtype) ? 2 : 1;
  const std::size_t count = actual.bytes.size() / size_of(actual.dtype) * parts;
  const Real mean = typical_size(expected, count);

  for (std::size_t i = 0; i < count; ++i) {
    const Real got = number_at(actual, i);
    const Real wanted = number_at(expected, i);
    const bool is_right = std::isfinite(wanted)
                              ? std::abs(got - wanted) <= tolerance * (std::abs(wanted) + mean)
                              : got == wanted || (std::isnan(got) && std::isnan(wanted));
    if (is_right) continue;
    return concat(parts == 1 ? "" : "a part of ", "element ", i / parts, " is ",
                  shown(got, actual.dtype), ", not ", shown(wanted, expected.dtype));
  }
  return std::nullopt;
}

}  // namespace kjit::tuner
