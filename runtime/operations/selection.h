// Elements that index arrays choose.
#pragma once

#include <span>

#include "expression/node.h"

namespace kjit::runtime {

/// An array of integers, and the axis that it indexes.
struct AxisIndices {
  std::size_t axis;
  Array indices;
};

/// Throws OutOfRange. It waits for the indices, unless a graph is being captured.
void check_indices(std::string_view operation, const Array& x, const AxisIndices& index);

/// Makes no check: an index that is out of range counts as the nearest one that is not.
class Selection {
 public:
  /// The indices broadcast together. Their axes replace the indexed ones, after `place` of the
  /// others.
  Selection(std::string_view operation, const Array& x, std::span<const AxisIndices> indices,
            std::size_t place);
  static Selection along(const Array& x, const Array& indices, std::size_t axis) {
    return {"take", x, std::array{AxisIndices{axis, indices}}, axis};
  }
  /// For indices of the rank of `x`, which broadcast with its other axes.
  Selection(std::string_view operation, const Array& x, const AxisIndices& aligned);

  /// `operation` is a literal.
  Array gathered(std::string_view operation) const;
  /// `x` is ready to be written, and none of the other arrays overlaps it.
  void scatter(const Node& values) const;

  const Extents& shape() const { return shape_; }

 private:
  void add_offset(const Array& x, const AxisIndices& index, std::size_t axes_after);

  View origins_;  ///< Where each result would be if all its indices were 0.
  NodeRef offset_;
  Extents shape_;
};

/// The row-major positions of the elements that are not zero.
Array flat_nonzero(const Array& x);

}  // namespace kjit::runtime
