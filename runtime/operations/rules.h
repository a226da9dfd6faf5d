#pragma once

#include <optional>

#include "dtypes.h"

// The dtypes that each elementwise function takes and gives.
namespace kjit::runtime {

/// Which dtype a function computes in, given the one that holds its operands.
enum class Takes {
  any,
  numbers,       ///< Not bool.
  counted,       ///< A bool counts as an int8.
  real_counted,  ///< The same, and nothing complex.
  ordered,       ///< Anything but complex.
  rounded,       ///< A bool becomes a float16.
  bits,          ///< Integers and bool.
  counted_bits,
  inexact,  ///< An integer becomes the smallest float that holds it.
  real_inexact,
  quotient,  ///< An integer becomes a float64.
  truth,
  compared,  ///< Integers that no dtype holds together stay as they are.
};
enum class Gives { same, boolean, part };

struct Rule {
  Takes takes;
  Gives gives = Gives::same;
};

// clang-format off
namespace rules {
using enum Takes;
constexpr Rule add{any}, multiply{any}, maximum{any}, minimum{any}, divide{quotient};
constexpr Rule subtract{numbers}, positive{numbers}, negative{numbers}, sign{numbers};
constexpr Rule pow{counted}, square{counted}, reciprocal{counted}, conj{counted};
constexpr Rule floor_divide{real_counted}, remainder{real_counted};
constexpr Rule floor{ordered}, ceil = floor, trunc = floor, round{rounded};
constexpr Rule abs{any, Gives::part}, real = abs, imag = abs;
constexpr Rule sqrt{inexact}, exp = sqrt, expm1 = sqrt, log = sqrt, log1p = sqrt, log2 = sqrt, log10 = sqrt;
constexpr Rule sin = sqrt, cos = sqrt, tan = sqrt, asin = sqrt, acos = sqrt, atan = sqrt;
constexpr Rule sinh = sqrt, cosh = sqrt, tanh = sqrt, asinh = sqrt, acosh = sqrt, atanh = sqrt;
constexpr Rule atan2{real_inexact}, hypot = atan2, copysign = atan2, logaddexp = atan2, nextafter = atan2;
constexpr Rule isnan{any, Gives::boolean}, isinf = isnan, isfinite = isnan, signbit{real_inexact, Gives::boolean};
constexpr Rule equal{compared, Gives::boolean}, not_equal = equal, less = equal, less_equal = equal;
constexpr Rule greater = equal, greater_equal = equal;
constexpr Rule logical_not{truth}, logical_and{truth}, logical_or{truth}, logical_xor{truth};
constexpr Rule bitwise_invert{bits}, bitwise_and{bits}, bitwise_or{bits}, bitwise_xor{bits};
constexpr Rule bitwise_left_shift{counted_bits}, bitwise_right_shift{counted_bits};
}  // namespace rules
// clang-format on

/// Nothing if the function is not defined for it.
inline std::optional<DType> computing_dtype(Takes takes, DType dtype) {
  const auto only_if = [](bool holds, DType result) {
    return holds ? std::optional(result) : std::nullopt;
  };
  const bool is_real = kind_of(dtype) != Kind::complex;
  const DType counted = dtype == bool_ ? int8 : dtype;
  switch (takes) {
    case Takes::numbers: return only_if(dtype != bool_, dtype);
    case Takes::counted: return counted;
    case Takes::real_counted: return only_if(is_real, counted);
    case Takes::ordered: return only_if(is_real, dtype);
    case Takes::rounded: return dtype == bool_ ? float16 : dtype;
    case Takes::bits: return only_if(!is_inexact(dtype), dtype);
    case Takes::counted_bits: return only_if(!is_inexact(dtype), counted);
    case Takes::inexact: return as_inexact(dtype);
    case Takes::real_inexact: return only_if(is_real, as_inexact(dtype));
    case Takes::quotient: return is_inexact(dtype) ? dtype : float64;
    case Takes::truth: return bool_;
    default: return dtype;
  }
}

}  // namespace kjit::runtime
