#include "linear/epilogue.h"

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "launch/templates.h"

namespace kjit::runtime {

DType product_dtype(std::string_view operation, const Array& a, const Array& b,
                    const Epilogue& epilogue) {
  check_computable(operation, a.dtype());
  check_computable(operation, b.dtype());
  check_same_device(operation, a.runtime(), b.runtime());
  DType dtype = result_type(a.dtype(), b.dtype());
  if (epilogue.bias) {
    check_same_device(operation, a.runtime(), epilogue.bias->runtime());
    dtype = result_type(dtype, epilogue.bias->dtype());
  }
  if (epilogue.activation != Activation::none && kind_of(dtype) != Kind::floating) {
    refuse(operation, "an activation isn't defined for ", a.dtype(), " and ", b.dtype());
  }
  return dtype;
}

Array with_epilogue(const Array& sums, const std::optional<Array>& bias, Activation activation,
                    DType dtype) {
  constexpr std::array<std::string_view, 4> functions{"", "relu", "gelu", "silu"};
  if (!bias && activation == Activation::none) return in_dtype(sums, dtype);
  NodeRef node = node_of(sums);
  if (bias) {
    materialize(view_of(*bias)->storage);
    node = call("add", sums.dtype(), {node, convert(node_of(*bias), sums.dtype())});
  }
  node = call(functions.at(static_cast<std::size_t>(activation)), dtype, {node});
  const KernelName name("bias_and_activation");
  return result_of("epilogue", sums.shape(), sums.runtime(), std::move(node));
}

}  // namespace kjit::runtime
