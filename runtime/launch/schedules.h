// Runs an operation over a shape, to which all its slots broadcast. Their storage is allocated.
#pragma once

#include "launch/operation.h"

namespace kjit::runtime {

/// Goes in the memory order of the first slot.
void run_elementwise(const Operation& operation, const Extents& shape, const Runtime& on);

struct Reduction {
  const Extents& shape;
  AxisSet removed;
  /// The array whose strides decide the order of the values. Null for row-major.
  const View* order;
  /// Keeps the running results along the one removed axis.
  bool is_scan = false;
};

/// The result's slot has the shape's rank.
void run_reduction(const Operation& operation, const Reduction& reduction, const Runtime& on);

struct SortedRows {
  Array values;
  std::optional<Array> positions;
};

/// Sorts a contiguous, computed array of integers or real numbers along its last axis.
SortedRows run_sort(const Array& rows, bool is_descending, bool wants_positions);

}  // namespace kjit::runtime
