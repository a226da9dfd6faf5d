#include <algorithm>
#include <bit>

#include "launch/plan.h"
#include "launch/schedules.h"

// Every choice here that shapes the order of the values is made from sizes alone: see
// kernels/reduction.cuh.
namespace kjit::runtime {
namespace {

enum Stage { whole, parts_only, from_parts };
constexpr std::int64_t total_bytes = 32;

std::int64_t power_of_two_for(std::int64_t count, std::int64_t most) {
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, most))));
}

/// Gives each of a block's results up to `wanted` threads.
void seat_threads(Plan& plan, bool is_along, std::int64_t wanted) {
  // Across, a warp's worth of neighbouring results comes first, for whole cache lines.
  const std::int64_t side_by_side = is_along ? 1 : power_of_two_for(plan.outer.size(), 32);
  plan.inner_tile = power_of_two_for(wanted, gpu_threads / side_by_side);
  plan.outer_tile = gpu_threads / plan.inner_tile;
}

/// Cuts the values into parts of at least `shortest`, until there are about `tiles` in all.
void cut_into_parts(Plan& plan, std::int64_t tiles, std::int64_t shortest) {
  const std::int64_t count = std::max<std::int64_t>(plan.inner.size(), 1);
  const std::int64_t wanted = divide_up(tiles, divide_up(plan.outer.size(), plan.outer_tile));
  plan.part_length = divide_up(divide_up(count, wanted), shortest) * shortest;
  plan.parts = divide_up(count, plan.part_length);
}

void share_out_on_gpu(Plan& plan, bool is_along, bool is_scan) {
  seat_threads(plan, is_along, divide_up(plan.inner.size(), is_scan ? 4 : 16));
  cut_into_parts(plan, 8 * info_of(plan.runtime).compute_units, 64 * plan.inner_tile);
  if (is_along && plan.inner.axes().size() <= 1) plan.classify(plan.inner.innermost(), 4);
}

void share_out_on_cpu(Plan& plan, bool is_along) {
  constexpr std::int64_t tile_elements = 1 << 16;
  const std::int64_t count = std::max<std::int64_t>(plan.inner.size(), 1);
  const std::int64_t cores = info_of(plan.runtime).compute_units;
  const std::int64_t results = plan.outer.size();
  // Across, the cores share the columns if each gets enough of them, which takes only one launch.
  constexpr std::int64_t fewest_columns = 256;
  constexpr std::int64_t most_columns = 4096;
  const bool shares_columns = !is_along && results >= fewest_columns * cores;
  const std::int64_t columns =
      is_along         ? 1
      : shares_columns ? divide_up(results, divide_up(results, most_columns * cores) * cores)
                       : std::min(results, most_columns);
  plan.outer_tile = std::max(columns, tile_elements / count);
  cut_into_parts(plan, shares_columns ? 1 : 4 * cores,
                 divide_up(tile_elements / columns, 512) * 512);
  plan.classify(is_along ? plan.inner.innermost() : plan.outer.innermost(), 1);
}

Entry entry_for(bool is_gpu, bool is_along, bool is_scan) {
  constexpr std::array<std::string_view, 8> names{
      "reduce_across_cpu", "scan_across_cpu", "reduce_along_cpu", "scan_along_cpu",
      "reduce_across_gpu", "scan_across_gpu", "reduce_along_gpu", "scan_along_gpu"};
  return {is_gpu ? "reduce_gpu.cu" : "reduce_cpu.cu",
          names[(is_gpu ? 4U : 0U) + (is_along ? 2U : 0U) + (is_scan ? 1U : 0U)]};
}

}  // namespace

void run_reduction(const Operation& operation, const Reduction& reduction, const Runtime& on) {
  Plan plan(operation, on);
  std::optional<bool> fastest_is_removed;
  for (const std::size_t axis : MemoryOrder(reduction.shape.size(), reduction.order)) {
    const bool is_removed = reduction.removed[axis];
    if (!fastest_is_removed && reduction.shape[axis] != 1) fastest_is_removed = is_removed;
    (is_removed ? plan.inner : plan.outer).add_outside(axis_of(operation, reduction.shape, axis));
  }
  if (plan.outer.size() == 0 || (reduction.is_scan && plan.inner.size() == 0)) return;

  const bool is_along = fastest_is_removed.value_or(true);
  const bool is_gpu = has_gpu_schedule(on);
  is_gpu ? share_out_on_gpu(plan, is_along, reduction.is_scan) : share_out_on_cpu(plan, is_along);
  const auto tiles = [&] { return divide_up(plan.outer.size(), plan.outer_tile); };
  const Entry last = entry_for(is_gpu, is_along, reduction.is_scan);
  if (plan.parts == 1) return plan.launch(last, tiles());

  Storage totals(on, uint8, plan.outer.size() * plan.parts * total_bytes);
  const Buffer* const memory = &totals.for_writing();
  plan.stage = parts_only;
  plan.launch(entry_for(is_gpu, is_along, false), tiles() * plan.parts, memory);
  if (reduction.is_scan) {
    plan.stage = whole;
    return plan.launch(last, tiles() * plan.parts, memory);
  }
  plan.stage = from_parts;
  if (is_gpu) seat_threads(plan, is_along, plan.parts);
  plan.launch(last, tiles(), memory);
}

}  // namespace kjit::runtime
