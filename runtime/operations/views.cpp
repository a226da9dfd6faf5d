#include <kjit/array/functions.h>

#include <algorithm>

#include "core/errors.h"
#include "memory/view.h"

namespace kjit {

using namespace runtime;

namespace {

/// The same memory, with no axes yet.
View without_axes(const View& view) {
  return {view.storage, {}, {}, view.offset, view.is_read_only};
}

void add_axis(View& view, std::int64_t extent, std::int64_t stride) {
  view.shape.push_back(extent);
  view.strides.push_back(stride);
}

void add_slice(View& view, const Slice& slice, std::int64_t extent, std::int64_t stride) {
  if (slice.step == 0) refuse("index", "a slice's step is zero");
  const bool is_forward = slice.step > 0;
  const std::int64_t low = is_forward ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto clipped = [&](std::int64_t end) {
    return std::clamp(end < 0 ? end + extent : end, low, high);
  };
  const std::int64_t start = slice.start ? clipped(*slice.start) : is_forward ? low : high;
  const std::int64_t stop = slice.stop ? clipped(*slice.stop) : is_forward ? high : low;
  const std::int64_t distance = stop - start - (is_forward ? 1 : -1);
  const bool is_empty = is_forward ? stop <= start : stop >= start;
  const std::int64_t count = is_empty ? 0 : distance / slice.step + 1;
  if (!is_empty) view.offset += start * stride;
  add_axis(view, count, count > 1 ? stride * slice.step : stride);
}

/// Strides that give the view's elements another shape, if there are any.
std::optional<Extents> strides_for(const View& view, const Extents& shape) {
  if (view.is_contiguous()) return row_major_strides(shape);
  Extents strides(shape.size());
  // From the back, each new axis takes a piece of a run of old ones that have a common step.
  std::size_t old = view.shape.size();
  std::int64_t run = 1;
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      if (view.shape[--old] == 1) continue;
      if (run == 1) step = view.strides[old];
      if (view.strides[old] != step * run) return std::nullopt;
      run *= view.shape[old];
    }
    strides[axis] = step;
    step *= shape[axis];
    run /= shape[axis];
  }
  return strides;
}

}  // namespace

Array Array::index(const std::vector<Index>& indices) const {
  const auto count_of = [&]<class Kind>(Kind) {
    return static_cast<std::size_t>(std::ranges::count_if(
        indices, [](const Index& index) { return std::holds_alternative<Kind>(index); }));
  };
  const std::size_t named = count_of(Slice()) + count_of(std::int64_t());
  if (named > rank()) {
    refuse<OutOfRange>("index", named, " indices are too many for the shape ", shape());
  }
  if (count_of(Ellipsis()) > 1) refuse<OutOfRange>("index", "there is more than one ellipsis");

  View view = without_axes(*data_);
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) add_axis(view, shape()[axis], strides()[axis]);
  };
  for (const Index& index : indices) {
    if (const auto* at = std::get_if<std::int64_t>(&index)) {
      const std::int64_t extent = shape()[axis];
      if (*at < -extent || *at >= extent) {
        refuse<OutOfRange>("index", *at, " is out of range for axis ", axis, " of the shape ",
                           shape());
      }
      view.offset += (*at < 0 ? *at + extent : *at) * strides()[axis++];
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      add_slice(view, *slice, shape()[axis], strides()[axis]);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(index)) {
      add_axis(view, 1, 0);
    } else {
      keep_axes(rank() - named);
    }
  }
  keep_axes(rank() - axis);
  if (checked_size("index", view.shape, dtype()) == 0) view.offset = 0;
  return array_of(std::move(view));
}

Array reshape(const Array& x, Extents shape) {
  const Extents asked = shape;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) {
    *unknown = 1;
    const std::int64_t known = checked_size("reshape", shape, x.dtype());
    if (known == 0) refuse("reshape", "any extent would do for the -1 in ", asked);
    *unknown = x.size() / known;
  }
  if (checked_size("reshape", shape, x.dtype()) != x.size()) {
    refuse("reshape", "the shapes ", x.shape(), " and ", asked, " differ in size");
  }
  auto strides = strides_for(*view_of(x), shape);
  if (!strides) return reshape(x.copy(), shape);
  View view = without_axes(*view_of(x));
  view.shape = std::move(shape);
  view.strides = *std::move(strides);
  return array_of(std::move(view));
}

Array permute_dims(const Array& x, const Extents& axes) {
  View view = *view_of(x);
  if (axes.empty()) {
    std::ranges::reverse(view.shape);
    std::ranges::reverse(view.strides);
  } else if (checked_axes("permute_dims", axes, x.shape()).count() != x.rank()) {
    refuse("permute_dims", "the axes ", axes, " are not all those of the shape ", x.shape());
  }
  for (std::size_t to = 0; to < axes.size(); ++to) {
    const std::size_t from = checked_axis("permute_dims", axes[to], x.shape());
    view.shape[to] = x.shape()[from];
    view.strides[to] = x.strides()[from];
  }
  return array_of(std::move(view));
}

Array broadcast_to(const Array& x, const Extents& shape) {
  checked_size("broadcast_to", shape, x.dtype());
  check_broadcasts_to("broadcast_to", x.shape(), shape);
  View view = without_axes(*view_of(x));
  view.is_read_only = true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    add_axis(view, shape[axis], view_of(x)->stride_at(axis, shape.size()));
  }
  return array_of(std::move(view));
}

}  // namespace kjit
