#include "core/shapes.h"

#include <algorithm>
#include <numeric>

#include "core/errors.h"

namespace kjit::runtime {

void append(std::string& out, const Extents& extents) {
  out += '(';
  for (std::size_t i = 0; i < extents.size(); ++i) out += text(i == 0 ? "" : ", ", extents[i]);
  out += extents.size() == 1 ? ",)" : ")";
}

std::int64_t checked_size(std::string_view operation, const Extents& shape, DType dtype) {
  if (shape.size() > max_rank) {
    refuse(operation, shape.size(), " axes are past the limit of ", max_rank);
  }
  // An empty array's strides must fit too.
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse(operation, "the shape ", shape, " has a negative extent");
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      refuse(operation, "the shape ", shape, " of ", dtype, " overflows a 63-bit size");
    }
  }
  return size_of(shape);
}

std::int64_t size_of(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Extents spliced(Extents list, std::size_t axis, const Extents& with) {
  const auto at = list.erase(list.begin() + static_cast<std::ptrdiff_t>(axis));
  list.insert(at, with.begin(), with.end());
  return list;
}

Extents row_major_strides(const Extents& shape) {
  Extents strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

void broadcast(std::string_view operation, Extents& shape, const Extents& other) {
  const auto common = static_cast<std::ptrdiff_t>(std::min(shape.size(), other.size()));
  const auto agree = [](std::int64_t a, std::int64_t b) { return a == b || a == 1 || b == 1; };
  if (!std::equal(shape.end() - common, shape.end(), other.end() - common, agree)) {
    refuse(operation, "the shapes ", shape, " and ", other, " don't broadcast");
  }
  std::transform(shape.end() - common, shape.end(), other.end() - common, shape.end() - common,
                 [](std::int64_t a, std::int64_t b) { return a == 1 ? b : a; });
  shape.insert(shape.begin(), other.begin(), other.end() - common);
}

void check_broadcasts_to(std::string_view operation, const Extents& from, const Extents& to) {
  const auto fits = [](std::int64_t a, std::int64_t b) { return a == b || a == 1; };
  if (from.size() > to.size() || !std::equal(from.rbegin(), from.rend(), to.rbegin(), fits)) {
    refuse(operation, "the shape ", from, " doesn't broadcast to ", to);
  }
}

std::size_t checked_axis(std::string_view operation, std::int64_t axis, const Extents& shape) {
  const auto rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    refuse<OutOfRange>(operation, "axis ", axis, " is out of range for the shape ", shape);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

AxisSet checked_axes(std::string_view operation, const Extents& axes, const Extents& shape) {
  AxisSet set;
  for (const std::int64_t axis : axes) {
    const std::size_t index = checked_axis(operation, axis, shape);
    if (set[index]) refuse(operation, "the axes ", axes, " of the shape ", shape, " repeat one");
    set[index] = true;
  }
  return set;
}

}  // namespace kjit::runtime
