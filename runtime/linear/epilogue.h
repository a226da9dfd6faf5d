// What becomes of a product's sums: their dtype, a bias and an activation.
#pragma once

#include <kjit/array/functions.h>
#include <kjit/array/linear.h>

namespace kjit::runtime {

/// The dtype of the result. Throws InvalidArgument unless the arrays and the epilogue go together.
DType product_dtype(std::string_view operation, const Array& a, const Array& b,
                    const Epilogue& epilogue);
inline Array in_dtype(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : astype(x, dtype);
}
/// Applies an epilogue to sums that were made some other way, and rounds them.
Array with_epilogue(const Array& sums, const std::optional<Array>& bias, Activation activation,
                    DType dtype);

}  // namespace kjit::runtime
