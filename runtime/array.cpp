#include <kjit/array/fuse.h>

#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"

namespace kjit {

using namespace runtime;

namespace {

std::size_t bytes_of(const Array& array) {
  return static_cast<std::size_t>(array.size()) * size_of(array.dtype());
}

/// A contiguous array's part of its memory.
Buffer elements_in(const Buffer& memory, const Array& array) {
  return memory.slice(static_cast<std::size_t>(array.offset()),
                      static_cast<std::size_t>(array.size()));
}

bool lies_within(const View& view, std::int64_t count) {
  std::pair ends{view.offset, view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    std::int64_t& end = view.strides[axis] < 0 ? ends.first : ends.second;
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.strides[axis], view.shape[axis] - 1, &reach) ||
        __builtin_add_overflow(end, reach, &end)) {
      return false;
    }
  }
  return ends.first >= 0 && ends.second < count;
}

/// Whether each axis steps over all the smaller ones, which makes every element its own.
bool is_without_repeats(const View& view) {
  std::int64_t reach = 0;
  return std::ranges::all_of(view.steps(), [&](const auto& axis) {
    return std::exchange(reach, reach + axis.first * (axis.second - 1)) < axis.first;
  });
}

void check_writable(std::string_view operation, const Array& array) {
  if (array.is_read_only()) {
    refuse(operation, "the array of the shape ", array.shape(), " is read-only, or a broadcast");
  }
}

/// Drops the leading axes of extent 1 that the source has beyond `rank`.
Array without_spare_axes(Array source, std::size_t rank) {
  while (source.rank() > rank && source.shape()[0] == 1) source = source(0);
  return source;
}

}  // namespace

Array Array::from_host(const void* host, const Extents& shape, DType dtype, const Runtime& on) {
  Array array = allocated("from_host", shape, dtype, on);
  array.buffer().write(host, bytes_of(array), on.stream());
  return array;
}

Array Array::wrap(const Buffer& memory, const Extents& shape, const Extents& strides,
                  std::int64_t offset, const std::optional<Runtime>& on,
                  std::shared_ptr<void> owner) {
  const Runtime runtime = on ? *on : Runtime(memory.device());
  check_same_device("wrap", memory.device(), runtime);
  const bool is_empty = checked_size("wrap", shape, memory.dtype()) == 0;
  if (!strides.empty() && strides.size() != shape.size()) {
    refuse("wrap", "the shape ", shape, " and the strides ", strides, " differ in length");
  }
  if (reinterpret_cast<std::uintptr_t>(memory.address()) % size_of(real_part(memory.dtype())) !=
      0) {
    refuse("wrap", "the memory is not aligned for ", memory.dtype());
  }

  View view{std::make_shared<Storage>(runtime, memory, std::move(owner)), shape,
            strides.empty() || is_empty ? row_major_strides(shape) : strides,
            is_empty ? 0 : offset};
  if (!is_empty && !lies_within(view, view.storage->count())) {
    refuse("wrap", "the shape ", shape, " with the strides ", view.strides, " from ", offset,
           " leaves a buffer of ", memory.size(), " elements");
  }
  view.is_read_only = memory.is_read_only() || !is_without_repeats(view);
  return array_of(std::move(view));
}

DType Array::dtype() const { return data_->storage->dtype; }
const Extents& Array::shape() const { return data_->shape; }
const Extents& Array::strides() const { return data_->strides; }
std::int64_t Array::size() const { return runtime::size_of(data_->shape); }
std::int64_t Array::offset() const { return data_->offset; }
const Runtime& Array::runtime() const { return data_->storage->runtime; }
bool Array::is_contiguous() const { return data_->is_contiguous(); }
bool Array::is_read_only() const { return data_->is_read_only; }

// kjit can't see what the caller does with it, and so takes that to be a write if it can be.
Buffer Array::memory() const {
  if (is_read_only()) return ready_to_read(*data_).read_only();
  prepare_to_write(*data_);
  return data_->storage->for_writing();
}

Buffer Array::buffer() const {
  if (!is_contiguous()) {
    refuse("buffer", "the array of the shape ", shape(), " and the strides ", strides(),
           " is not contiguous; copy it");
  }
  return elements_in(memory(), *this);
}

void Array::assign(Operand source) const {
  check_writable("assign", *this);
  NodeRef node;
  if (Array* const given = std::get_if<Array>(&Inside::data(source))) {
    check_same_device("assign", runtime(), given->runtime());
    // If nothing else holds a deferred source, it ends with this block, and is never stored.
    const Array array = without_spare_axes(std::move(*given), rank());
    check_broadcasts_to("assign", array.shape(), shape());
    node = bounded(rank(), [&] { return convert(node_of(array), dtype()); });
  } else {
    node = constant("assign", Inside::number(*scalar_in(source)), dtype());
  }

  if (redefine(*data_, node)) return;
  prepare_to_write(*data_);
  write_through(data_, *node);
}

void Array::update(Array (*function)(const Operand&, const Operand&), const Operand& other) const {
  check_writable("update", *this);
  Fusion fusion;
  Array result = function(*this, other);
  if (kind_of(result.dtype()) > kind_of(dtype())) {
    refuse("update", "a result of ", result.dtype(), " doesn't go into an array of ", dtype());
  }
  assign(std::move(result));
  fusion.close();
}

Array Array::copy_to(const Runtime& destination) const {
  if (is_dry(destination) || destination.device() == runtime().device()) {
    return result_of("copy", shape(), destination, node_of(*this));
  }
  std::vector<char> staged(bytes_of(*this));
  read(staged.data(), staged.size());
  return from_host(staged.data(), shape(), dtype(), destination);
}

void Array::read(void* host, std::size_t bytes) const {
  if (bytes != bytes_of(*this)) {
    refuse("read", "the shape ", shape(), " of ", dtype(), " has ", bytes_of(*this), " bytes, not ",
           bytes);
  }
  if (!is_contiguous()) return copy().read(host, bytes);
  elements_in(ready_to_read(*data_), *this).read(host, bytes, runtime().stream());
}

void Array::check_host_type(std::optional<DType> host, std::size_t size) const {
  if (host ? *host == dtype() : size == size_of(dtype())) return;
  refuse("read", "the array is of ", dtype(), ", not of ",
         host ? text(*host) : text(size, "-byte elements"), "; convert it with astype");
}

}  // namespace kjit
