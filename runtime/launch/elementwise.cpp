#include <algorithm>
#include <bit>

#include "launch/plan.h"
#include "launch/schedules.h"

namespace kjit::runtime {
namespace {

/// If an input crosses cache lines along the columns, and not along some other axis, that axis
/// becomes the rows.
bool face_transposed_input(Plan& plan) {
  const auto rows = plan.outer.axes();
  for (std::size_t s = 1; s < plan.operation.slots.size(); ++s) {
    const std::int64_t across = std::abs(plan.inner.innermost().stride[s]);
    if (!plan.operation.slots[s].is_classed() || across <= 4) continue;
    const auto best = std::ranges::min_element(rows, {}, [&](const Axis& axis) {
      return axis.stride[s] == 0 ? INT64_MAX : std::abs(axis.stride[s]);
    });
    if (best == rows.end() || best->stride[s] == 0 || std::abs(best->stride[s]) >= across) continue;
    plan.outer.make_innermost(static_cast<std::size_t>(best - rows.begin()));
    return true;
  }
  return false;
}

}  // namespace

void run_elementwise(const Operation& operation, const Extents& shape, const Runtime& on) {
  if (size_of(shape) == 0) return;
  Plan plan(operation, on);
  for (const std::size_t axis : MemoryOrder(shape.size(), operation.slots[0].view.get())) {
    plan.outer.add_outside(axis_of(operation, shape, axis));
  }
  plan.inner.add_outside(plan.outer.take_innermost());
  const bool is_transposed = face_transposed_input(plan);
  const std::int64_t rows = plan.outer.size();
  std::int64_t columns = plan.inner.size();

  const bool is_gpu = has_gpu_schedule(on);
  plan.classify(plan.inner.innermost(), is_gpu ? pack_width(operation) : 1);
  if (is_gpu) {
    columns = divide_up(columns, std::max(plan.width, 1));
    const auto widest =
        static_cast<std::uint64_t>(std::min(columns, is_transposed ? 8 : gpu_threads));
    plan.inner_tile = static_cast<std::int64_t>(std::bit_ceil(widest));
    plan.outer_tile = gpu_threads / plan.inner_tile;
  } else {
    constexpr std::int64_t tile_elements = 1 << 15;
    plan.inner_tile = std::min(columns, is_transposed ? 32 : tile_elements);
    plan.outer_tile = (is_transposed ? tile_elements / 8 : tile_elements) / plan.inner_tile;
  }
  plan.launch({"elementwise.cu", is_gpu ? "elementwise_gpu" : "elementwise_cpu"},
              divide_up(rows, plan.outer_tile) * divide_up(columns, plan.inner_tile));
}

}  // namespace kjit::runtime
