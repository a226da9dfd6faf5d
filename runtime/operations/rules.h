// The dtypes that each elementwise function takes and gives.
#pragma once

#include <optional>

#include "core/dtypes.h"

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
/// The result's dtype: the one that it computes in, bool, or a complex one's part.
enum class Gives { same, boolean, part };

struct Rule {
  Takes takes;
  Gives gives = Gives::same;
};

namespace rules {
using enum Takes;
using enum Gives;
constexpr Rule add{any}, multiply{any}, maximum{any}, minimum{any};
constexpr Rule subtract{numbers}, positive{numbers}, negative{numbers}, sign{numbers};
constexpr Rule pow{counted}, square{counted}, reciprocal{counted}, conj{counted};
constexpr Rule floor_divide{real_counted}, remainder{real_counted};
constexpr Rule divide{quotient};
constexpr Rule floor{ordered}, ceil{ordered}, trunc{ordered};
constexpr Rule round{rounded};
constexpr Rule abs{any, part}, real{any, part}, imag{any, part};
constexpr Rule sqrt{inexact}, rsqrt{inexact}, exp{inexact}, expm1{inexact}, log{inexact},
    log1p{inexact}, log2{inexact}, log10{inexact}, sin{inexact}, cos{inexact}, tan{inexact},
    asin{inexact}, acos{inexact}, atan{inexact}, sinh{inexact}, cosh{inexact}, tanh{inexact},
    asinh{inexact}, acosh{inexact}, atanh{inexact};
constexpr Rule atan2{real_inexact}, hypot{real_inexact}, copysign{real_inexact},
    logaddexp{real_inexact}, nextafter{real_inexact}, erf{real_inexact};
constexpr Rule isnan{any, boolean}, isinf{any, boolean}, isfinite{any, boolean};
constexpr Rule signbit{real_inexact, boolean};
constexpr Rule equal{compared, boolean}, not_equal{compared, boolean}, less{compared, boolean},
    less_equal{compared, boolean}, greater{compared, boolean}, greater_equal{compared, boolean};
constexpr Rule logical_not{truth}, logical_and{truth}, logical_or{truth}, logical_xor{truth};
constexpr Rule bitwise_invert{bits}, bitwise_and{bits}, bitwise_or{bits}, bitwise_xor{bits};
constexpr Rule bitwise_left_shift{counted_bits}, bitwise_right_shift{counted_bits};
}  // namespace rules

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
