// What the built-in reductions share with users' own.
#pragma once

#include <kjit/array/functions.h>

#include "memory/view.h"

namespace kjit::runtime {

/// Where a reduction's results go.
struct Reduced {
  Reduced(std::string_view operation, const Extents& shape, const Axes& axes, DType dtype,
          const Runtime& on);
  /// The results, as the caller asked for them.
  Array finished(bool keep_dims) const;

  AxisSet removed;
  Array results;  ///< A removed axis has an extent of 1.
};

}  // namespace kjit::runtime
