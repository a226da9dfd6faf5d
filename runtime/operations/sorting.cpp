#include <kjit/array/functions.h>
#include <kjit/array/fuse.h>
#include <kjit/array/selection.h>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "expression/fused_kernel.h"
#include "launch/schedules.h"
#include "operations/selection.h"

// Sorting, and what is built on it.
namespace kjit {

using namespace runtime;

namespace {

/// A view. Doing it again undoes it.
Array swapped_with_last(const Array& x, std::size_t axis) {
  View view = *view_of(x);
  std::swap(view.shape[axis], view.shape.back());
  std::swap(view.strides[axis], view.strides.back());
  return array_of(std::move(view));
}

Array contiguous(const Array& x) { return x.is_contiguous() ? x : x.copy(); }

Array reordered(const Array& rows, const Array& positions) {
  return Selection("sort", rows, {rows.rank() - 1, positions}).gathered("take");
}

SortedRows sort_rows(const Array& rows, Order order, bool wants_positions) {
  if (kind_of(rows.dtype()) == Kind::complex) {
    // Each sort is stable, so the last key counts most. NumPy's order puts NaNs after all else.
    const Array nans =
        fuse("sort", [&] { return astype(isnan(real(rows)), uint8) * 2 + isnan(imag(rows)); })();
    Array positions = sort_rows(imag(rows), order, true).positions.value();
    for (const Array& key : {real(rows), nans}) {
      positions =
          reordered(positions, sort_rows(reordered(key, positions), order, true).positions.value());
    }
    return {reordered(rows, positions), positions};
  }
  // A copy of bools has only ones and zeros.
  const Array source = rows.dtype() == bool_ ? rows.copy() : contiguous(rows);
  materialize(view_of(source)->storage);
  return run_sort(source, order == Order::descending, wants_positions);
}

/// Its results may not be contiguous.
SortedRows sort_along(std::string_view operation, const Array& x, std::int64_t axis, Order order,
                      bool wants_positions) {
  check_computable(operation, x.dtype());
  const std::size_t along = checked_axis(operation, axis, x.shape());
  const auto [values, positions] = sort_rows(swapped_with_last(x, along), order, wants_positions);
  return {swapped_with_last(values, along),
          positions ? std::optional(swapped_with_last(*positions, along)) : std::nullopt};
}

/// Whether each element of a sorted vector differs from the one before it.
Array starts_of_runs(const Array& sorted) {
  Array starts = ones(sorted.shape(), bool_, sorted.runtime());
  fuse([&] { starts(Slice{1}).assign(sorted(Slice{1}) != sorted(Slice{{}, -1})); })();
  return starts;
}

Array picked(const Array& vector, const Array& positions) {
  return Selection::along(vector, positions, 0).gathered("take");
}

Array as_dtype(const Array& x, DType dtype) { return x.dtype() == dtype ? x : astype(x, dtype); }

}  // namespace

Array sort(const Array& x, std::int64_t axis, Order order) {
  return contiguous(sort_along("sort", x, axis, order, false).values);
}

Array argsort(const Array& x, std::int64_t axis, Order order) {
  return contiguous(sort_along("argsort", x, axis, order, true).positions.value());
}

TopK top_k(const Array& x, std::int64_t k, std::int64_t axis, Order order) {
  const std::size_t along = checked_axis("top_k", axis, x.shape());
  if (k < 0 || k > x.shape()[along])
    refuse("top_k", "axis ", axis, " of the shape ", x.shape(), " doesn't have ", k, " elements");
  const auto [values, positions] = sort_along("top_k", x, axis, order, true);
  std::vector<Index> first(along + 1, Slice());
  first[along] = Slice{0, k};
  return {values.index(first).copy(), positions.value().index(first).copy()};
}

Array searchsorted(const Array& sorted, const Array& values, Side side) {
  constexpr std::string_view name = "searchsorted";
  check_same_device(name, sorted.runtime(), values.runtime());
  check_computable(name, sorted.dtype());
  check_computable(name, values.dtype());
  if (sorted.rank() != 1)
    refuse(name, "the sorted array's shape, ", sorted.shape(), ", is not a vector's");
  if (sorted.size() == 0) return zeros(values.shape(), int64, values.runtime());
  const Array line = as_dtype(sorted, result_type(sorted.dtype(), values.dtype()));
  materialize(view_of(line)->storage);
  materialize(view_of(values)->storage);

  Array places = allocated(name, values.shape(), int64, sorted.runtime());
  const std::array nodes{index_constant(line.size()), index_constant(line.strides()[0]),
                         index_constant(side == Side::right ? 1 : 0),
                         convert(load(view_of(values)), line.dtype())};
  FusedKernel program;
  program.add_slot(Role::out, view_of(places));
  program.add_slot(Role::place, view_of(line(0)));
  for (const NodeRef& node : nodes) program.add(*node);
  const std::string search =
      text("  v0 = insertion_point(v1, n0, n1, n", program.add(*nodes.back()), ", n2 != 0);\n");
  run_elementwise(program.finish(name, "#include \"search.cuh\"\n", search), values.shape(),
                  places.runtime());
  return places;
}

Array isin(const Array& x, const Array& members) {
  check_same_device("isin", x.runtime(), members.runtime());
  if (members.size() == 0) return zeros(x.shape(), bool_, x.runtime());
  // No dtype holds both kinds of 64-bit integer. One that wraps around on the way is then unequal.
  const bool are_integers = is_integer(x.dtype()) && is_integer(members.dtype());
  const DType common = result_type(x.dtype(), members.dtype());
  const Array sorted = sort(reshape(members, {-1}));
  const Array places =
      searchsorted(sorted, are_integers && common == float64 ? astype(x, members.dtype()) : x);
  return picked(sorted, places) == x;
}

Array unique_values(const Array& x) {
  const Array sorted =
      sort_along("unique_values", reshape(x, {x.size()}), 0, Order::ascending, false).values;
  return picked(sorted, flat_nonzero(starts_of_runs(sorted)));
}

Unique unique_all(const Array& x) {
  const auto [sorted, order] =
      sort_along("unique_all", reshape(x, {x.size()}), 0, Order::ascending, true);
  const Array is_start = starts_of_runs(sorted);
  const Array starts = flat_nonzero(is_start);

  const Array inverse = empty({x.size()}, int64, x.runtime());
  const Array numbers = cumulative_sum(is_start) - 1;
  materialize(view_of(numbers)->storage);
  Selection::along(inverse, order.value(), 0).scatter(*load(view_of(numbers)));

  const Array ends = full(starts.shape(), x.size(), int64, x.runtime());
  ends(Slice{{}, -1}).assign(starts(Slice{1}));
  return {picked(sorted, starts), picked(order.value(), starts), reshape(inverse, x.shape()),
          ends - starts};
}

}  // namespace kjit
