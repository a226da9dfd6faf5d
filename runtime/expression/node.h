// The nodes of an expression over arrays.
#pragma once

#include <array>

#include "memory/view.h"

namespace kjit::runtime {

struct Node;
using NodeRef = std::shared_ptr<const Node>;

/// A value for each element: an array's, a number, or a function of other nodes. Immutable.
struct Node {
  DType dtype;
  /// A function in kernels/functions.cuh, whose result is converted to `dtype`. With none, the one
  /// argument is converted.
  std::string_view function{};
  std::array<NodeRef, 3> arguments{};
  ViewRef view{};
  std::array<std::uint64_t, 2> words{};  ///< A number's bytes.

  bool is_number() const { return !view && !arguments[0]; }
};

/// Reads the view's elements, or without storage, their offsets.
NodeRef load(ViewRef view);
/// Each element is the sum of its indices times the strides.
NodeRef offsets(Extents shape, Extents strides);
NodeRef convert(NodeRef node, DType dtype);
NodeRef call(std::string_view function, DType dtype, std::array<NodeRef, 3> arguments);

bool fits(const Number& number, DType integer);
/// Throws InvalidArgument unless the dtype can hold the number, after cutting off any fraction.
NodeRef constant(std::string_view operation, const Number& number, DType dtype);
NodeRef index_constant(std::int64_t number);

}  // namespace kjit::runtime
