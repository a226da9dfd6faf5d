#include "operations/selection.h"

#include <kjit/array/functions.h>
#include <kjit/array/fuse.h>

#include <cstring>
#include <utility>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "expression/fused_kernel.h"
#include "launch/schedules.h"

namespace kjit::runtime {
namespace {

/// Names the first index that is out of range. It needs no further kernel, which a bundle might
/// lack.
void check_on_host(std::string_view operation, const Array& x, const AxisIndices& index) {
  const std::size_t size = size_of(index.indices.dtype());
  const bool is_signed = kind_of(index.indices.dtype()) == Kind::signed_integer;
  const std::int64_t extent = x.shape()[index.axis];
  std::vector<char> bytes(static_cast<std::size_t>(index.indices.size()) * size);
  index.indices.read(bytes.data(), bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    const bool is_negative = is_signed && static_cast<signed char>(bytes[at + size - 1]) < 0;
    std::uint64_t word = is_negative ? UINT64_MAX : 0;
    std::memcpy(&word, &bytes[at], size);
    if (std::cmp_less(is_negative ? ~word : word, extent)) continue;
    refuse<OutOfRange>(operation, is_negative ? text(static_cast<std::int64_t>(word)) : text(word),
                       " is out of range for axis ", index.axis, " of the shape ", x.shape());
  }
}

}  // namespace

void check_indices(std::string_view operation, const Array& x, const AxisIndices& index) {
  const Array& indices = index.indices;
  check_same_device(operation, x.runtime(), indices.runtime());
  if (!is_integer(indices.dtype())) {
    refuse<OutOfRange>(operation, "the indices into ", x.dtype(), " are of ", indices.dtype(),
                       ", not integers");
  }
  const std::int64_t extent = x.shape()[index.axis];
  const Runtime& on = x.runtime();
  if (indices.size() == 0 || (!is_dry(on) && extent > 0 && on.stream().is_capturing())) return;

  // The complement of a negative index is its distance from the back.
  const bool is_signed = kind_of(indices.dtype()) == Kind::signed_integer;
  const Array farthest = fuse("check_indices", [&] {
    return max(astype(is_signed ? maximum(indices, ~indices) : indices, uint64));
  })();
  if (is_dry(on) || std::cmp_less(farthest.item<std::uint64_t>(), extent)) return;
  check_on_host(operation, x, index);
}

Selection::Selection(std::string_view operation, const Array& x,
                     std::span<const AxisIndices> indices, std::size_t place)
    : origins_{view_of(x)->storage, {}, {}, x.offset()} {
  Extents together;
  AxisSet indexed;
  for (const AxisIndices& index : indices) {
    broadcast(operation, together, index.indices.shape());
    indexed.set(index.axis);
  }
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (indexed[axis]) continue;
    origins_.shape.push_back(x.shape()[axis]);
    origins_.strides.push_back(x.strides()[axis]);
  }
  for (const AxisIndices& index : indices) add_offset(x, index, origins_.shape.size() - place);
  const auto at = static_cast<std::ptrdiff_t>(place);
  shape_ = origins_.shape;
  shape_.insert(shape_.begin() + at, together.begin(), together.end());
  origins_.shape.insert(origins_.shape.begin() + at, together.size(), 1);
  origins_.strides.insert(origins_.strides.begin() + at, together.size(), 0);
  checked_size(operation, shape_, x.dtype());
}

Selection::Selection(std::string_view operation, const Array& x, const AxisIndices& aligned)
    : origins_(*view_of(x)) {
  origins_.shape[aligned.axis] = 1;
  shape_ = origins_.shape;
  broadcast(operation, shape_, aligned.indices.shape());
  add_offset(x, aligned, 0);
}

void Selection::add_offset(const Array& x, const AxisIndices& index, std::size_t axes_after) {
  View view = *view_of(index.indices);
  materialize(view.storage);
  view.shape.resize(view.shape.size() + axes_after, 1);
  view.strides.resize(view.shape.size(), 0);
  NodeRef offset =
      call("_offset_at", int64,
           {convert(load(std::make_shared<View>(std::move(view))), int64),
            index_constant(x.shape()[index.axis]), index_constant(x.strides()[index.axis])});
  offset_ = offset_ ? call("_advance", int64, {offset_, std::move(offset)}) : std::move(offset);
}

Array Selection::gathered(std::string_view operation) const {
  const Storage& source = *origins_.storage;
  materialize(origins_.storage);
  Array result = allocated(operation, shape_, source.dtype, source.runtime);
  FusedKernel program;
  program.add_slot(Role::out, view_of(result));
  program.add_slot(Role::place, std::make_shared<View>(origins_));
  const std::string line = text("  v0 = load(v1 + n", program.add(*offset_), ");\n");
  run_elementwise(program.finish(operation, {}, line), shape_, source.runtime);
  return result;
}

void Selection::scatter(const Node& values) const {
  FusedKernel program;
  program.add_slot(Role::writable, std::make_shared<View>(origins_));
  const std::size_t offset = program.add(*offset_);
  const std::string line = text("  v0[n", offset, "] = n", program.add(values), ";\n");
  run_elementwise(program.finish("scatter", {}, line), shape_, origins_.storage->runtime);
}

Array flat_nonzero(const Array& x) {
  const Runtime& on = x.runtime();
  if (x.size() == 0) return empty({0}, int64, on);
  const Array mask = reshape(x.dtype() == bool_ ? x : astype(x, bool_), {-1});
  const Array ends = cumulative_sum(mask);
  Array positions = empty({is_dry(on) ? 1 : ends(-1).item<std::int64_t>()}, int64, on);
  if (positions.size() == 0) return positions;

  materialize(view_of(mask)->storage);
  const std::array nodes{load(view_of(mask)), load(view_of(ends)), offsets(mask.shape(), {1})};
  FusedKernel program;
  program.add_slot(Role::writable, view_of(positions(0)));
  for (const NodeRef& node : nodes) program.add(*node);
  run_elementwise(program.finish("nonzero", {}, "  if (n0) v0[n1 - 1] = n2;\n"), mask.shape(), on);
  return positions;
}

}  // namespace kjit::runtime
