#include "launch/plan.h"

#include <kjit/engine.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/errors.h"

namespace kjit::runtime {
namespace {

constexpr Axis no_axis{1, {}};

/// The fewest axes that a class has room for. The CPU finds its place once a row, so spare ones
/// cost it nothing.
std::size_t rank_class(const Plan& plan) {
  const std::size_t rank = std::max(plan.outer.axes().size(), plan.inner.axes().size());
  return rank <= 1 && has_gpu_schedule(plan.runtime) ? 1 : rank <= 4 ? 4 : max_rank;
}

/// GPUs divide 32-bit numbers far faster. The margin is for a tile that ends past the array.
bool fits_32_bits(const Plan& plan) {
  constexpr std::int64_t most = 1 << 30;
  const auto fits = [](const OperandSlot& slot) {
    const auto [low, high] = slot.view->span();
    return low > -most && high < most;
  };
  return plan.outer.size() * std::max<std::int64_t>(plan.inner.size(), 1) < most &&
         std::ranges::all_of(plan.operation.slots, fits);
}

/// A kernel's `Plan`, as bytes.
class Packed {
 public:
  Packed(const Plan& plan, std::size_t rank, bool is_narrow)
      : slots_(plan.operation.slots.size()), is_narrow_(is_narrow) {
    for (const std::uint64_t word : plan.operation.scalar_words) put(word);
    if (size_ == 0) put(std::uint64_t{0});
    walk_start_ = size_;
    put(plan.outer, rank);
    put(plan.inner, plan.operation.slots[0].role == Role::result ? rank : 1);
    walk_end_ = size_;
    for (const OperandSlot& slot : plan.operation.slots) put_index(slot.view->offset);
    for (const std::int64_t number :
         {plan.outer_tile, plan.inner_tile, plan.parts, plan.part_length, plan.stage}) {
      put_index(number);
    }
    if (size_ % 8 != 0) put_index(0);
  }

  Argument argument() const { return Argument::bytes(bytes_.data(), size_); }

  /// The walk as an initializer.
  std::string walk() const {
    std::string list;
    for (std::size_t at = walk_start_; at < walk_end_; at += is_narrow_ ? 4 : 8) {
      list += text(list.empty() ? "{" : ",", is_narrow_ ? get<int>(at) : get<std::int64_t>(at));
    }
    return list + '}';
  }

 private:
  void put(auto number) {
    if (size_ + sizeof number > bytes_.size()) {
      refuse("launch", slots_,
             " arrays with more than 4 axes that don't merge are past a kernel's ", bytes_.size(),
             " bytes of arguments");
    }
    std::memcpy(&bytes_[size_], &number, sizeof number);
    size_ += sizeof number;
  }
  void put_index(std::int64_t number) { is_narrow_ ? put(static_cast<int>(number)) : put(number); }

  void put(const AxisList& list, std::size_t rank) {
    const auto axis = [&](std::size_t d) -> const Axis& {
      return d < list.axes().size() ? list.axes()[d] : no_axis;
    };
    put_index(list.size());
    // The kernel divides by an extent even where there is nothing to visit.
    for (std::size_t d = 0; d < rank; ++d) put_index(std::max<std::int64_t>(axis(d).extent, 1));
    for (std::size_t d = 0; d < rank; ++d) {
      for (std::size_t s = 0; s < slots_; ++s) put_index(axis(d).stride[s]);
    }
  }

  template <class T>
  T get(std::size_t at) const {
    T number{};
    std::memcpy(&number, &bytes_[at], sizeof number);
    return number;
  }

  std::size_t slots_;
  bool is_narrow_;
  std::size_t size_ = 0;
  std::size_t walk_start_ = 0;
  std::size_t walk_end_ = 0;
  alignas(8) std::array<char, 3840> bytes_;  // With the pointers, CUDA's 4 KB.
};

}  // namespace

std::int64_t blocks_for(const Runtime& runtime, std::int64_t tiles) {
  return std::min<std::int64_t>({tiles, runtime.device().info().compute_units * 4096, 1 << 23});
}

void AxisList::add_outside(const Axis& axis) {
  if (axis.extent == 1) return;
  if (rank_ != 0) {
    Axis& last = axes_[rank_ - 1];
    const auto continues = [&](std::int64_t in, std::int64_t out) {
      return in * last.extent == out;
    };
    if (std::equal(last.stride.begin(), last.stride.begin() + slots_, axis.stride.begin(),
                   continues)) {
      last.extent *= axis.extent;
      return;
    }
  }
  axes_[rank_++] = axis;
}

Axis AxisList::take_innermost() {
  const Axis first = innermost();
  if (rank_ != 0) std::shift_left(axes_.begin(), axes_.begin() + rank_--, 1);
  return first;
}

void AxisList::make_innermost(std::size_t index) {
  std::rotate(axes_.begin(), axes_.begin() + index, axes_.begin() + index + 1);
}

const Axis& AxisList::innermost() const { return rank_ != 0 ? axes_[0] : no_axis; }

std::int64_t AxisList::size() const {
  std::int64_t size = 1;
  for (const Axis& axis : axes()) size *= axis.extent;
  return size;
}

Axis axis_of(const Operation& operation, const Extents& shape, std::size_t axis) {
  Axis result{shape[axis], {}};
  for (std::size_t s = 0; const OperandSlot& slot : operation.slots) {
    result.stride[s++] = slot.view->stride_at(axis, shape.size());
  }
  return result;
}

MemoryOrder::MemoryOrder(std::size_t rank, const View* view) : rank_(rank) {
  const std::span axes(axes_.data(), rank);
  std::iota(axes.rbegin(), axes.rend(), std::uint8_t{0});
  if (view == nullptr) return;
  // A broadcast axis goes outside, where it keeps no other from merging.
  std::ranges::sort(axes, {}, [&](std::uint8_t axis) {
    const std::int64_t stride = std::abs(view->stride_at(axis, rank));
    return std::pair(stride == 0 ? INT64_MAX : stride, -axis);
  });
}

void Plan::classify(const Axis& fastest, int pack) {
  if (rank_class(*this) == max_rank) return;
  const auto is_aligned = [&](const OperandSlot& slot, std::size_t s) {
    const Buffer& memory = *slot.view->storage->memory();
    const auto element = static_cast<std::int64_t>(size_of(memory.dtype()));
    const auto start = memory.address() != nullptr
                           ? reinterpret_cast<std::intptr_t>(memory.address())
                           : static_cast<std::intptr_t>(memory.offset());
    const auto keeps = [&](const Axis& axis) {
      return &axis == &fastest || axis.stride[s] % pack == 0;
    };
    return (start + slot.view->offset * element) % std::min<std::int64_t>(pack * element, 16) ==
               0 &&
           std::ranges::all_of(outer.axes(), keeps);
  };
  unsigned mask = 0;
  for (std::size_t s = 0; s < operation.slots.size(); ++s) {
    const OperandSlot& slot = operation.slots[s];
    if (!slot.is_classed()) continue;
    // With one element, any class will do, so take the commonest.
    const std::int64_t stride = fastest.extent == 1 ? 1 : fastest.stride[s];
    if (stride == 0) {
      mask |= 1U << s;
    } else if (stride != 1 || (pack > 1 && !is_aligned(slot, s))) {
      return;
    }
  }
  width = pack;
  still = mask;
}

void Plan::launch(Entry entry, std::int64_t tiles, const Buffer* extra) const {
  const bool is_huge = !fits_32_bits(*this);
  const bool is_narrow = has_gpu_schedule(runtime) && !is_huge;
  const std::size_t rank = rank_class(*this);
  const Packed packed(*this, rank, is_narrow);
  Specialization specialization{is_narrow ? int32 : int64, rank, width != 0, still};
  // The CPU's code is the same, but a recording must tell a GPU's needs.
  if (is_huge && !has_gpu_schedule(runtime)) specialization.define("IS_HUGE", 1);
  if (wants_exact_shapes()) specialization.define("EXACT_WALK", packed.walk());
  if (is_dry(runtime)) return DryRun::note(template_for(operation, entry), specialization);
  State& state = state_of(runtime);
  const Kernel kernel =
      runtime.engine().kernel(template_for(operation, entry), specialization, state.device);

  thread_local std::vector<Argument> arguments;
  arguments.assign(1, packed.argument());
  for (const OperandSlot& slot : operation.slots) {
    Storage* const storage = slot.view->storage.get();
    arguments.push_back(storage == nullptr  ? Argument(0)
                        : slot.is_written() ? Argument(storage->for_writing())
                                            : Argument(storage->for_reading()));
  }
  if (operation.slots[0].role == Role::result) {
    arguments.push_back(extra != nullptr ? Argument(*extra) : Argument(nullptr));
  }

  kernel.launch({.grid = blocks_for(runtime, tiles),
                 .block = state.has_gpu_schedule ? gpu_threads : 1,
                 .stream = state.scope()->stream},
                arguments);
  state.launches.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace kjit::runtime
