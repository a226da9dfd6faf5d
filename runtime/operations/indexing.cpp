#include <kjit/array/functions.h>
#include <kjit/array/fuse.h>
#include <kjit/array/selection.h>

#include <algorithm>

#include "core/errors.h"
#include "expression/deferred.h"
#include "operations/selection.h"

// NumPy's rules for indexing with arrays.
namespace kjit {

using namespace runtime;

namespace {

bool is_mask(const AdvancedIndex& index) {
  const Array* const array = std::get_if<Array>(&index);
  return array != nullptr && array->dtype() == bool_;
}

/// How many of an array's axes an index stands for, unless it is an ellipsis.
std::size_t axes_named_by(const AdvancedIndex& index) {
  if (is_mask(index)) return std::get<Array>(index).rank();
  return std::holds_alternative<NewAxis>(index) || std::holds_alternative<Ellipsis>(index) ? 0 : 1;
}

/// A list of indices, parted into those that give a view and the arrays that then choose from it.
class PartedIndices {
 public:
  PartedIndices(const Array& x, const std::vector<AdvancedIndex>& indices) : x_(x) {
    std::size_t named = 0;
    for (const AdvancedIndex& index : indices) named += axes_named_by(index);
    if (named > x.rank())
      refuse<OutOfRange>("index", named, " indices are too many for the shape ", x.shape());
    unnamed_ = x.rank() - named;
    for (const AdvancedIndex& index : indices)
      std::visit([this](const auto& each) { add(each); }, index);
  }

  Array view() const { return x_.index(basic); }
  /// The arrays' axes go where the arrays stood, or first if anything but an integer stood between
  /// them.
  Selection selection() const try {
    return {"index", view(), arrays, are_apart_ ? 0 : first_place_.value()};
  } catch (const InvalidArgument& error) {
    throw OutOfRange(error.what());
  }

  std::vector<Index> basic;
  std::vector<AxisIndices> arrays;

 private:
  void add(const Slice& slice) { keep(slice, 1, 1); }
  void add(NewAxis) { keep(NewAxis(), 0, 1); }
  void add(Ellipsis) { keep(Ellipsis(), std::exchange(unnamed_, 0)); }
  void add(std::int64_t position) {
    note_advanced();
    basic.emplace_back(position);
    ++axis_;
  }
  void add(const Array& array) {
    note_advanced();
    if (array.dtype() != bool_) {
      check_indices("index", x_, {axis_, array});
      return choose(Slice(), 1, array);
    }
    check_same_device("index", x_.runtime(), array.runtime());
    if (array.rank() == 0) return choose(NewAxis(), 0, flat_nonzero(array));
    for (std::size_t i = 0; i < array.rank(); ++i) {
      if (array.shape()[i] == x_.shape()[axis_ + i] || array.shape()[i] == 0) continue;
      refuse<OutOfRange>("index", "a mask of the shape ", array.shape(), " doesn't fit the shape ",
                         x_.shape(), " at axis ", axis_);
    }
    for (const Array& positions : nonzero(array)) choose(Slice(), 1, positions);
  }

  void keep(const Index& index, std::size_t axes) { keep(index, axes, axes); }
  void keep(const Index& index, std::size_t axes_taken, std::size_t axes_given) {
    basic.push_back(index);
    axis_ += axes_taken;
    view_axis_ += axes_given;
    follows_gap_ = first_place_.has_value();
  }
  void choose(const Index& whole_axis, std::size_t axes_taken, const Array& positions) {
    basic.push_back(whole_axis);
    arrays.push_back({view_axis_++, positions});
    axis_ += axes_taken;
  }
  void note_advanced() {
    are_apart_ = follows_gap_;
    if (!first_place_) first_place_ = view_axis_;
  }

  const Array& x_;
  std::size_t unnamed_ = 0;
  std::size_t axis_ = 0;
  std::size_t view_axis_ = 0;
  std::optional<std::size_t> first_place_;
  bool follows_gap_ = false;
  bool are_apart_ = false;
};

/// Its values as they are before `written` changes.
Array unaffected_by(const Array& written, const Array& read) {
  materialize(view_of(read)->storage);
  Array values = may_overlap(*view_of(written), *view_of(read)) ? read.copy() : read;
  materialize(view_of(values)->storage);
  return values;
}

/// With one value for all, nothing need wait to learn how many the mask chooses.
bool fill_through_mask(const Array& x, const std::vector<AdvancedIndex>& indices,
                       const Operand& source) {
  const Array* const mask =
      indices.size() == 1 && is_mask(indices[0]) ? &std::get<Array>(indices[0]) : nullptr;
  const Array* const values = array_in(source);
  if (mask == nullptr || mask->shape() != x.shape() || (values != nullptr && values->size() != 1))
    return false;
  if (x.dtype() == float8_e4m3 || x.dtype() == float8_e5m2) return false;  // `where` takes neither.
  // The value gets the array's dtype first, so that `where` promotes nothing.
  fuse([&] {
    const Array value = zeros({}, x.dtype(), x.runtime());
    value.assign(source);
    x.assign(where(*mask, value, x));
  })();
  return true;
}

}  // namespace

Array gather(const Array& x, const std::vector<AdvancedIndex>& indices) {
  const PartedIndices parts(x, indices);
  return parts.arrays.empty() ? parts.view().copy() : parts.selection().gathered("take");
}

void scatter(const Array& x, const std::vector<AdvancedIndex>& indices, const Operand& source) {
  if (x.is_read_only())
    refuse("assign", "the array of the shape ", x.shape(), " is read-only, or a broadcast");
  if (fill_through_mask(x, indices, source)) return;
  PartedIndices parts(x, indices);
  if (parts.arrays.empty()) return parts.view().assign(source);
  prepare_to_write(*view_of(x));
  for (AxisIndices& index : parts.arrays) index.indices = unaffected_by(x, index.indices);
  const Selection selection = parts.selection();
  if (const Scalar* number = scalar_in(source)) {
    return selection.scatter(*constant("assign", Inside::number(*number), x.dtype()));
  }
  Array values = *array_in(source);
  check_same_device("assign", x.runtime(), values.runtime());
  while (values.rank() > selection.shape().size() && values.shape()[0] == 1) values = values(0);
  check_broadcasts_to("assign", values.shape(), selection.shape());
  selection.scatter(*convert(load(view_of(unaffected_by(x, values))), x.dtype()));
}

Array take(const Array& x, const Array& indices, std::int64_t axis) {
  const std::size_t along = checked_axis("take", axis, x.shape());
  check_indices("take", x, {along, indices});
  return Selection::along(x, indices, along).gathered("take");
}

Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis) {
  constexpr std::string_view name = "take_along_axis";
  const AxisIndices aligned{checked_axis(name, axis, x.shape()), indices};
  if (indices.rank() != x.rank())
    refuse(name, "the shapes ", x.shape(), " and ", indices.shape(),
           " differ in their number of axes");
  check_indices(name, x, aligned);
  return Selection(name, x, aligned).gathered("take");
}

std::vector<Array> nonzero(const Array& x) {
  if (x.rank() == 0) refuse("nonzero", "the array has no axes");
  const Array positions = flat_nonzero(x);
  if (x.rank() == 1) return {positions};
  const auto coordinate = fuse("nonzero", [&](std::int64_t stride, std::int64_t extent) {
    return floor_divide(positions, stride) % extent;
  });
  const Extents strides = row_major_strides(x.shape());
  std::vector<Array> coordinates;
  coordinates.reserve(x.rank());
  for (std::size_t axis = 0; axis < x.rank(); ++axis)
    coordinates.push_back(coordinate(strides[axis], x.shape()[axis]));
  return coordinates;
}

}  // namespace kjit
