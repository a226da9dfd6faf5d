#include <kjit/array/functions.h>

#include <algorithm>
#include <utility>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "expression/fused_kernel.h"
#include "launch/schedules.h"

// Arrays made of other arrays' elements.
namespace kjit {

using namespace runtime;

namespace {

/// `list`, with the item at `axis` replaced by several.
Extents spliced(Extents list, std::size_t axis, const Extents& with) {
  const auto at = list.erase(list.begin() + static_cast<std::ptrdiff_t>(axis));
  list.insert(at, with.begin(), with.end());
  return list;
}

void check_indices(const Array& indices, const Array& x, std::size_t axis) {
  if (!is_integer(indices.dtype())) {
    refuse("take", "the indices into ", x.dtype(), " are of ", indices.dtype(), ", not integers");
  }
  if (indices.size() == 0) return;
  const std::int64_t extent = x.shape()[axis];
  const auto check = [&](auto index) {
    if (std::cmp_less(index, -extent) || std::cmp_greater_equal(index, extent)) {
      refuse<OutOfRange>("take", index, " is out of range for axis ", axis, " of the shape ",
                         x.shape());
    }
  };
  if (kind_of(indices.dtype()) == Kind::unsigned_integer) {
    return check(astype(max(indices), uint64).item<std::uint64_t>());
  }
  for (const Array& end : {min(indices), max(indices)}) {
    check(astype(end, int64).item<std::int64_t>());
  }
}

/// Floats come first: two integers can need a wider one together than each does alone.
DType common_dtype(const std::vector<Array>& parts) {
  const auto inexact = std::ranges::find_if(parts, is_inexact, &Array::dtype);
  DType dtype = (inexact != parts.end() ? *inexact : parts[0]).dtype();
  for (const Array& part : parts) dtype = result_type(dtype, part.dtype());
  return dtype;
}

}  // namespace

Array take(const Array& x, const Array& indices, std::int64_t axis) {
  check_same_device("take", x.runtime(), indices.runtime());
  const std::size_t along = checked_axis("take", axis, x.shape());
  const Extents shape = spliced(x.shape(), along, indices.shape());
  Array result = allocated("take", shape, x.dtype(), x.runtime());
  check_indices(indices, x, along);

  // The first of each line's elements, and each index, broadcast over the result.
  View firsts = *view_of(x);
  firsts.shape = spliced(x.shape(), along, Extents(indices.rank(), 1));
  firsts.strides = spliced(x.strides(), along, Extents(indices.rank(), 0));
  View chosen = *view_of(indices);
  chosen.shape.resize(shape.size() - along, 1);
  chosen.strides.resize(shape.size() - along, 0);
  materialize(firsts.storage);
  materialize(chosen.storage);

  const auto number = [](std::int64_t value) {
    return constant("take", Inside::number(value), int64);
  };
  const NodeRef index = convert(load(std::make_shared<View>(chosen)), int64);
  const NodeRef extent = number(x.shape()[along]);
  const NodeRef stride = number(x.strides()[along]);
  FusedKernel program;
  program.add_slot(Role::out, view_of(result));
  program.add_slot(Role::place, std::make_shared<View>(firsts));
  const std::string i = text("n", program.add(*index));
  const std::string wrapped = text(i, " < 0 ? ", i, " + n", program.add(*extent), " : ", i);
  const std::string line = text("  v0 = v1[(", wrapped, ") * n", program.add(*stride), "];\n");
  run_elementwise(program.finish({}, line), shape, x.runtime());
  return result;
}

Array concatenate(const std::vector<Array>& parts, std::int64_t axis) {
  if (parts.empty()) refuse("concatenate", "there are no arrays");
  const Array& first = parts[0];
  const std::size_t along = checked_axis("concatenate", axis, first.shape());
  const Extents others = spliced(first.shape(), along, {});
  std::int64_t length = 0;
  for (const Array& part : parts) {
    check_same_device("concatenate", first.runtime(), part.runtime());
    if (part.rank() != first.rank() || spliced(part.shape(), along, {}) != others) {
      refuse("concatenate", "the shapes ", first.shape(), " and ", part.shape(),
             " differ outside axis ", along);
    }
    if (__builtin_add_overflow(length, part.shape()[along], &length)) {
      refuse("concatenate", "the shape ", part.shape(), " makes the size overflow 63 bits");
    }
  }

  const Extents shape = spliced(first.shape(), along, {length});
  Array result = allocated("concatenate", shape, common_dtype(parts), first.runtime());
  std::vector<Index> window(along + 1, Slice());
  std::int64_t start = 0;
  for (const Array& part : parts) {
    window[along] = Slice{start, start + part.shape()[along]};
    result.index(window).assign(part);
    start += part.shape()[along];
  }
  return result;
}

}  // namespace kjit
