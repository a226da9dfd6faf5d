#include "operations/reduce.h"

#include <kjit/array/fuse.h>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "expression/fused_kernel.h"
#include "launch/schedules.h"

namespace kjit {

using namespace runtime;

namespace {

/// One of those in kernels/reducers.cuh, and what it works with.
struct Reducer {
  std::string_view operation;
  std::string_view name;
  DType value;
  DType result;
  bool needs_a_value = false;
  bool needs_positions = false;
};

Extents collapsed(Extents shape, AxisSet removed) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (removed[axis]) shape[axis] = 1;
  }
  return shape;
}

/// Counts through the removed axes alone.
NodeRef positions(const Extents& shape, AxisSet removed) {
  const Extents counted = collapsed(shape, ~removed);
  return offsets(counted, row_major_strides(counted));
}

void run(const Reducer& reducer, const Array& x, const Array& results, AxisSet removed,
         bool is_scan) {
  const NodeRef value = bounded(x.rank(), [&] { return convert(node_of(x), reducer.value); });
  const NodeRef position = reducer.needs_positions ? positions(x.shape(), removed) : nullptr;
  FusedKernel program;
  program.add_slot(Role::result, view_of(results));
  std::string returned = text("n", program.add(*value));
  if (position) returned = text("Reducer::Value{", returned, ", n", program.add(*position), "}");
  const std::string type =
      text(reducer.name, "<", kernel_type(reducer.value), ", ", kernel_type(reducer.result), ">");
  const Operation& operation =
      program.finish(reducer.operation, text("namespace arrays { using Reducer = ", type, "; }\n"),
                     text("  return ", returned, ";\n"));
  run_reduction(operation, {x.shape(), removed, view_of(x).get(), is_scan}, x.runtime());
}

Array reduce(const Reducer& reducer, const Array& x, const Axes& axes, bool keep_dims) {
  check_computable(reducer.operation, x.dtype());
  const Reduced reduced(reducer.operation, x.shape(), axes, reducer.result, x.runtime());
  if (reducer.needs_a_value && size_of(collapsed(x.shape(), ~reduced.removed)) == 0) {
    refuse(reducer.operation, "the shape ", x.shape(), " has no elements along ",
           axes.list ? text("the axes ", *axes.list) : "its axes");
  }
  run(reducer, x, reduced.results, reduced.removed, false);
  return reduced.finished(keep_dims);
}

Array scan(const Reducer& reducer, const Array& x, std::int64_t axis) {
  check_computable(reducer.operation, x.dtype());
  const AxisSet along = checked_axes(reducer.operation, {axis}, x.shape());
  Array results = allocated(reducer.operation, x.shape(), reducer.result, x.runtime());
  run(reducer, x, results, along, true);
  return results;
}

/// Integers are summed and multiplied in 64 bits.
Reducer accumulating(std::string_view operation, std::string_view name, DType dtype) {
  if (!is_inexact(dtype)) dtype = kind_of(dtype) == Kind::unsigned_integer ? uint64 : int64;
  return {operation, name, widened(dtype), dtype};
}

}  // namespace

Reduced::Reduced(std::string_view operation, const Extents& shape, const Axes& axes, DType dtype,
                 const Runtime& on)
    : removed(axes.list ? checked_axes(operation, *axes.list, shape) : AxisSet().set()),
      results(allocated(operation, collapsed(shape, removed), dtype, on)) {}

Array Reduced::finished(bool keep_dims) const {
  if (keep_dims) return results;
  Extents shape;
  for (std::size_t axis = 0; axis < results.rank(); ++axis) {
    if (!removed[axis]) shape.push_back(results.shape()[axis]);
  }
  return reshape(results, std::move(shape));
}

Array sum(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce(accumulating("sum", "Sum", x.dtype()), x, axes, keep_dims);
}
Array prod(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce(accumulating("prod", "Product", x.dtype()), x, axes, keep_dims);
}
Array mean(const Array& x, const Axes& axes, bool keep_dims) {
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : float64;
  return reduce({"mean", "Mean", widened(dtype), dtype}, x, axes, keep_dims);
}
Array min(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"min", "Min", widened(x.dtype()), x.dtype(), true}, x, axes, keep_dims);
}
Array max(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"max", "Max", widened(x.dtype()), x.dtype(), true}, x, axes, keep_dims);
}
Array any(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"any", "Max", bool_, bool_}, x, axes, keep_dims);
}
Array all(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"all", "Min", bool_, bool_}, x, axes, keep_dims);
}
Array argmin(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"argmin", "ArgMin", widened(x.dtype()), int64, true, true}, x, axes, keep_dims);
}
Array argmax(const Array& x, const Axes& axes, bool keep_dims) {
  return reduce({"argmax", "ArgMax", widened(x.dtype()), int64, true, true}, x, axes, keep_dims);
}

Array cumulative_sum(const Array& x, std::int64_t axis) {
  return scan(accumulating("cumulative_sum", "Sum", x.dtype()), x, axis);
}
Array cumulative_prod(const Array& x, std::int64_t axis) {
  return scan(accumulating("cumulative_prod", "Product", x.dtype()), x, axis);
}

Array softmax(const Array& x, std::int64_t axis) {
  if (kind_of(x.dtype()) != Kind::floating) refuse("softmax", "it isn't defined for ", x.dtype());
  check_computable("softmax", x.dtype());
  checked_axis("softmax", axis, x.shape());
  if (x.size() == 0) return x.copy();
  const auto wide = [](const Array& any) { return astype(any, widened(any.dtype())); };
  const Array greatest = max(x, axis, true);
  const Array powers = fuse("softmax", [&] { return exp(wide(x) - wide(greatest)); })();
  const Array total = sum(powers, axis, true);
  return fuse([&] { return astype(powers / total, x.dtype()); })();
}

}  // namespace kjit
