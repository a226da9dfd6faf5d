#include <kjit/array/functions.h>
#include <kjit/array/fuse.h>
#include <kjit/array/selection.h>

#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"
#include "operations/selection.h"

// Arrays that are other arrays, one after another.
namespace kjit {

using namespace runtime;

namespace {

/// Floats come first: two integers can need a wider one together than each does alone.
DType common_dtype(const std::vector<Array>& parts) {
  const auto inexact = std::ranges::find_if(parts, is_inexact, &Array::dtype);
  DType dtype = (inexact != parts.end() ? *inexact : parts[0]).dtype();
  for (const Array& part : parts) dtype = result_type(dtype, part.dtype());
  return dtype;
}

Array repeat_each(const Array& x, std::int64_t count, std::size_t axis) {
  if (count < 0) refuse("repeat", "the count, ", count, ", is negative");
  const std::int64_t extent = x.shape()[axis];
  checked_size("repeat", {std::max(x.size(), extent), count}, x.dtype());
  const Array positions = fuse("repeat", [&] {
    return floor_divide(arange(0, extent * count, 1, int64, x.runtime()), count);
  })();
  return Selection::along(x, positions, axis).gathered("take");
}

}  // namespace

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

Array repeat(const Array& x, const Operand& counts, std::int64_t axis) {
  const std::size_t along = checked_axis("repeat", axis, x.shape());
  const Array* const each = array_in(counts);
  const DType dtype = each != nullptr ? each->dtype() : Inside::number(*scalar_in(counts)).widest;
  if (is_inexact(dtype)) refuse("repeat", "the counts are of ", dtype, ", not integers");
  if (each == nullptr && !fits(Inside::number(*scalar_in(counts)), int64))
    refuse("repeat", "the count overflows 63 bits");
  if (each == nullptr)
    return repeat_each(x, static_cast<std::int64_t>(Inside::number(*scalar_in(counts)).integer),
                       along);

  check_same_device("repeat", x.runtime(), each->runtime());
  const Extents line{x.shape()[along]};
  check_broadcasts_to("repeat", each->shape(), line);
  if (line[0] == 0) return x.copy();
  const Array all = astype(broadcast_to(*each, line), int64);
  const Array ends = cumulative_sum(all);
  if (min(all).item<std::int64_t>() < 0) refuse("repeat", "a count is negative");
  if (min(ends).item<std::int64_t>() < 0) refuse("repeat", "the counts' sum overflows 63 bits");
  const Array places = arange(0, ends(-1).item<std::int64_t>(), 1, int64, x.runtime());
  return Selection::along(x, searchsorted(ends, places, Side::right), along).gathered("take");
}

}  // namespace kjit
