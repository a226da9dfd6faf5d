#include "memory/view.h"

#include <algorithm>
#include <span>

#include "core/errors.h"

namespace kjit::runtime {
namespace {

Buffer spanned(const View& view) {
  const auto [low, high] = view.span();
  return view.storage->memory()->slice(static_cast<std::size_t>(low),
                                       static_cast<std::size_t>(high - low + 1));
}

/// Whether whole steps along the axes, each fewer than its extent, add up to `distance`. The axes
/// come longest step first, and each steps over all the later ones.
bool can_cover(std::span<const std::pair<std::int64_t, std::int64_t>> axes, std::int64_t distance) {
  if (axes.empty()) return distance == 0;
  const auto [step, extent] = axes[0];
  const std::int64_t count = distance / step;
  return (count < extent && can_cover(axes.subspan(1), distance - count * step)) ||
         (count + 1 < extent && can_cover(axes.subspan(1), (count + 1) * step - distance));
}

/// Such as two columns of a matrix.
bool interleave(const View& a, const View& b) {
  if (a.storage != b.storage || a.shape != b.shape || a.strides != b.strides || a.is_read_only) {
    return false;
  }
  auto axes = a.steps();
  std::ranges::reverse(axes);
  return !can_cover(axes, std::abs(a.offset - b.offset));
}

}  // namespace

Storage::Storage(Runtime on, const Buffer& foreign, std::shared_ptr<void> owner)
    : runtime(std::move(on)),
      dtype(foreign.dtype()),
      count_(static_cast<std::int64_t>(foreign.size())),
      is_pooled_(false),
      block_(std::make_unique<Block>(foreign)),
      memory_(foreign),
      owner_(std::move(owner)) {
  // Whatever filled it is taken to be on this thread's stream.
  block_->usage.write(state_of(runtime).scope());
}

Storage::~Storage() {
  if (!block_) return;
  State& state = state_of(runtime);
  if (is_pooled_) state.pool.give_back(std::move(block_));
  if (owner_.use_count() != 0) state.owners.keep(std::move(owner_), *block_, state.scope());
}

void Storage::allocate() {
  if (block_ || is_dry(runtime)) return;
  State& state = state_of(runtime);
  const auto count = static_cast<std::size_t>(count_);
  block_ = state.pool.take(count * size_of(dtype), state.scope());
  memory_ = block_->memory.reinterpret(dtype).slice(0, count);
}

const Buffer& Storage::for_reading() {
  const ScopeRef& scope = state_of(runtime).scope();
  block_->usage.read(scope);
  block_->graphs.add(graph_of(scope->stream));
  return *memory_;
}

const Buffer& Storage::for_writing() {
  allocate();
  const ScopeRef& scope = state_of(runtime).scope();
  block_->usage.write(scope);
  block_->graphs.add(graph_of(scope->stream));
  return *memory_;
}

bool View::is_contiguous() const {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return size_of(shape) == 0;
  }
  return true;
}

std::pair<std::int64_t, std::int64_t> View::span() const {
  std::pair ends{offset, offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? ends.first : ends.second) += strides[axis] * (shape[axis] - 1);
  }
  return ends;
}

std::vector<std::pair<std::int64_t, std::int64_t>> View::steps() const {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::ranges::sort(axes);
  return axes;
}

Array unallocated(std::string_view operation, Extents shape, DType dtype, const Runtime& on) {
  auto storage = std::make_shared<Storage>(on, dtype, checked_size(operation, shape, dtype));
  Extents strides = row_major_strides(shape);
  return array_of({std::move(storage), std::move(shape), std::move(strides)});
}

Array allocated(std::string_view operation, Extents shape, DType dtype, const Runtime& on) {
  Array array = unallocated(operation, std::move(shape), dtype, on);
  view_of(array)->storage->allocate();
  return array;
}

bool may_overlap(const View& a, const View& b) {
  const auto has_memory = [](const View& view) {
    return view.storage && view.storage->memory() != nullptr && size_of(view.shape) != 0;
  };
  return has_memory(a) && has_memory(b) && a.storage->memory()->overlaps(*b.storage->memory()) &&
         spanned(a).overlaps(spanned(b)) && !interleave(a, b);
}

bool coincide(const View& a, const View& b) {
  const std::size_t rank = a.shape.size();
  if (a.storage != b.storage || a.offset != b.offset || b.shape.size() > rank) return false;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (a.stride_at(axis, rank) != b.stride_at(axis, rank)) return false;
  }
  return true;
}

void check_same_device(std::string_view operation, const Runtime& a, const Runtime& b) {
  if (Inside::data(a) == Inside::data(b) || a.device() == b.device()) return;
  const std::string& one = a.device().info().id;
  const std::string& other = b.device().info().id;
  refuse(operation, "one array is on ", one, " and one on ",
         one == other ? "another context of " : "", other, "; copy one over");
}

}  // namespace kjit::runtime
