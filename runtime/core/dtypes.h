// NumPy 2's rules for dtypes. bfloat16 ranks with float16, and the two together make float32.
#pragma once

#include <kjit/dtype.h>

#include <string_view>

namespace kjit::runtime {

/// In the order of promotion.
enum class Kind { boolean, unsigned_integer, signed_integer, floating, complex };

Kind kind_of(DType dtype);
inline bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::unsigned_integer || kind_of(dtype) == Kind::signed_integer;
}
inline bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::floating; }
/// A float of under 32 bits.
inline bool is_narrow(DType dtype) {
  return kind_of(dtype) == Kind::floating && size_of(dtype) < 4;
}
inline DType widened(DType dtype) { return is_narrow(dtype) ? float32 : dtype; }
/// A complex dtype's part, or else the dtype.
inline DType real_part(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

/// The smallest floating or complex dtype that holds its values.
DType as_inexact(DType dtype);

/// What an array's dtype becomes beside a host number, given as the widest dtype of its kind.
DType beside_number(DType array, DType number);

/// Throws InvalidArgument for float8.
void check_computable(std::string_view operation, DType dtype);

/// The type's name in a kernel, and the header that has it, if it needs one.
std::string_view kernel_type(DType dtype);
std::string_view kernel_header(DType dtype);

}  // namespace kjit::runtime
