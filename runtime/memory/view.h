// An array's storage, and the strided views of it.
#pragma once

#include <optional>
#include <thread>

#include "core/shapes.h"
#include "memory/state.h"

namespace kjit::runtime {

struct Node;

/// The elements that an array and its views share.
class Storage {
 public:
  /// Takes memory from the pool at its first use.
  Storage(Runtime on, DType type, std::int64_t count)
      : runtime(std::move(on)), dtype(type), count_(count) {}
  Storage(Runtime on, const Buffer& foreign, std::shared_ptr<void> owner);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  void allocate();
  std::int64_t count() const { return count_; }
  /// Null until it is allocated.
  const Buffer* memory() const { return memory_ ? &*memory_ : nullptr; }
  /// The memory, with this thread's stream ordered after the uses that conflict.
  const Buffer& for_reading();
  const Buffer& for_writing();

  const Runtime runtime;
  const DType dtype;
  /// In a fusion: what the elements will be. Only expression/ looks inside.
  struct Deferred {
    std::atomic<bool> is_set{false};
    std::shared_ptr<const Node> node;
    Extents shape;
    std::thread::id thread;
    std::mutex computing;
    std::atomic<std::thread::id> computed_by{};  ///< Who holds that mutex.
  } deferred;

 private:
  std::int64_t count_;
  bool is_pooled_ = true;
  std::unique_ptr<Block> block_;
  std::optional<Buffer> memory_;
  std::shared_ptr<void> owner_;
};

/// What an `Array` is. Without storage, each element is its own offset.
struct View {
  std::shared_ptr<Storage> storage;
  Extents shape;
  Extents strides;
  std::int64_t offset = 0;
  bool is_read_only = false;

  /// As broadcast to `rank` axes.
  std::int64_t stride_at(std::size_t axis, std::size_t rank) const {
    const std::size_t missing = rank - shape.size();
    return axis < missing || shape[axis - missing] == 1 ? 0 : strides[axis - missing];
  }
  bool is_contiguous() const;
  /// The lowest and the highest offset of an element, if it has any.
  std::pair<std::int64_t, std::int64_t> span() const;
  /// The size of the stride and the extent of each axis that has several elements, shortest first.
  std::vector<std::pair<std::int64_t, std::int64_t>> steps() const;
};

using ViewRef = std::shared_ptr<const View>;

inline const ViewRef& view_of(const Array& array) { return Inside::data(array); }
inline Array array_of(View view) { return Inside::array(std::make_shared<View>(std::move(view))); }

/// A contiguous array with no memory yet. Throws InvalidArgument for a shape that none can have.
Array unallocated(std::string_view operation, Extents shape, DType dtype, const Runtime& on);
Array allocated(std::string_view operation, Extents shape, DType dtype, const Runtime& on);

/// False only if they share no element.
bool may_overlap(const View& a, const View& b);
/// Whether `b`, broadcast to `a`'s shape, has every element where `a` has it.
bool coincide(const View& a, const View& b);

void check_same_device(std::string_view operation, const Runtime& a, const Runtime& b);

}  // namespace kjit::runtime
