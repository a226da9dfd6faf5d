// The host's side of kernels/walk.cuh.
#pragma once

#include <array>
#include <span>

#include "launch/dry_run.h"
#include "launch/operation.h"

namespace kjit::runtime {

/// The threads in a block of the GPU schedule.
inline constexpr std::int64_t gpu_threads = 256;

inline std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// Each block goes on to further tiles, so no array is past a grid's limits.
std::int64_t blocks_for(const Runtime& runtime, std::int64_t tiles);

struct Axis {
  std::int64_t extent;
  std::array<std::int64_t, Operation::max_slots> stride;
};

/// Axes, innermost first. Those of extent 1 are left out, and neighbours are merged where every
/// slot allows.
class AxisList {
 public:
  explicit AxisList(std::size_t slots) : slots_(slots) {}

  void add_outside(const Axis& axis);
  Axis take_innermost();
  void make_innermost(std::size_t index);

  std::span<const Axis> axes() const { return {axes_.data(), rank_}; }
  /// With no axes, an extent of 1.
  const Axis& innermost() const;
  std::int64_t size() const;

 private:
  std::size_t slots_;
  std::size_t rank_ = 0;
  std::array<Axis, max_rank> axes_;
};

/// One axis of `shape`, with each slot broadcast to it.
Axis axis_of(const Operation& operation, const Extents& shape, std::size_t axis);

/// The axes of a shape, by the size of a view's strides, smallest first.
class MemoryOrder {
 public:
  /// With no view, row-major.
  MemoryOrder(std::size_t rank, const View* view);
  const std::uint8_t* begin() const { return axes_.data(); }
  const std::uint8_t* end() const { return axes_.data() + rank_; }

 private:
  std::array<std::uint8_t, max_rank> axes_{};
  std::size_t rank_;
};

/// A launch: the axes, how they are shared out, and the class of kernel that can do it.
struct Plan {
  Plan(const Operation& what, const Runtime& where)
      : operation(what), runtime(where), outer(what.slots.size()), inner(what.slots.size()) {}

  /// Chooses a dense class if every slot moves by 0 or 1 along `fastest`, and, for a pack of more
  /// than one element, is aligned for it along all other axes.
  void classify(const Axis& fastest, int pack);
  /// `extra` follows the slots.
  void launch(Entry entry, std::int64_t tiles, const Buffer* extra = nullptr) const;

  const Operation& operation;
  const Runtime& runtime;
  AxisList outer;
  AxisList inner;
  std::int64_t outer_tile = 1;
  std::int64_t inner_tile = 1;
  std::int64_t parts = 1;
  std::int64_t part_length = 0;
  std::int64_t stage = 0;
  int width = 0;  ///< 0 unless the class is dense.
  unsigned still = 0;
};

}  // namespace kjit::runtime
