#include "drivers/handles.h"

#include "core/text.h"

// Events, streams and buffers: the checks, and then the driver.
namespace kjit {

using namespace drivers;

namespace {

template <class T>
T& usable(const std::shared_ptr<T>& resource) {
  resource->context().check_process();
  return *resource;
}

void check_writable(std::string_view call, const Buffer& buffer) {
  if (buffer.is_read_only()) throw InvalidArgument(concat(call, ": the buffer is read-only"));
}

void check_host_range(std::string_view call, const Buffer& buffer, const void* host,
                      std::size_t bytes) {
  if (bytes > buffer.bytes()) {
    throw InvalidArgument(
        concat(call, ": ", bytes, " bytes don't fit a buffer of ", buffer.bytes()));
  }
  if (host == nullptr && bytes != 0)
    throw InvalidArgument(concat(call, ": the host pointer is null"));
}

}  // namespace

void drivers::report_other_device(std::string_view what, const Resource& resource,
                                  const Context& context) {
  throw InvalidArgument(
      concat(what, " belongs to ", resource.context().info().id, ", not to ", context.info().id));
}

void Event::synchronize() const { usable(data_).synchronize(); }
bool Event::done() const { return usable(data_).done(); }

std::chrono::duration<double> Event::since(const Event& start) const {
  check_same_device("the start event", *start.data_, data_->context());
  start.synchronize();
  synchronize();
  return std::chrono::duration<double>(data_->seconds_since(*start.data_));
}

void Stream::synchronize() const { usable(data_).synchronize(); }
Event Stream::record() const { return Access::make<Event>(usable(data_).record()); }
void* Stream::native() const { return data_->native(); }

void Stream::wait(const Event& event) const {
  check_same_device("the event", *Access::data(event), data_->context());
  usable(data_).wait(*Access::data(event));
}

Buffer::Buffer(std::shared_ptr<Allocation> allocation, DType dtype)
    : data_(std::move(allocation)),
      address_(data_->address()),
      bytes_(data_->size()),
      dtype_(dtype) {}

Buffer Buffer::slice(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    throw InvalidArgument(
        concat("slice: ", count, " elements from ", first, " pass the end of ", size()));
  }
  Buffer view = *this;
  view.offset_ += first * size_of(dtype_);
  view.bytes_ = count * size_of(dtype_);
  if (address_ != nullptr) view.address_ = static_cast<char*>(data_->address()) + view.offset_;
  return view;
}

Buffer Buffer::reinterpret(DType dtype) const {
  if (bytes_ % size_of(dtype) != 0 || offset_ % size_of(dtype) != 0) {
    throw InvalidArgument(concat("reinterpret: ", bytes_, " bytes at offset ", offset_,
                                 " are not whole elements of ", name_of(dtype)));
  }
  Buffer view = *this;
  view.dtype_ = dtype;
  return view;
}

Buffer Buffer::read_only() const {
  Buffer view = *this;
  view.read_only_ = true;
  return view;
}

void Buffer::check_host_type(std::optional<DType> dtype, std::size_t size) const {
  if (dtype ? *dtype == dtype_ : bytes_ % size == 0) return;
  throw InvalidArgument(
      concat("to_vector: a buffer of ", bytes_, " bytes of ", name_of(dtype_), " is no vector of ",
             dtype ? std::string(name_of(*dtype)) : concat(size, "-byte elements")));
}

void Buffer::write(const void* host, std::size_t bytes, const std::optional<Stream>& stream) const {
  check_writable("write", *this);
  check_host_range("write", *this, host, bytes);
  Queue& queue = queue_for(stream, data_->context());
  if (bytes != 0) queue.write(location_of(*this), host, bytes);
}

void Buffer::read(void* host, std::size_t bytes, const std::optional<Stream>& stream) const {
  check_host_range("read", *this, host, bytes);
  Queue& queue = queue_for(stream, data_->context());
  if (bytes != 0) queue.read(host, location_of(*this), bytes);
}

void Buffer::copy_from(const Buffer& source, const std::optional<Stream>& stream) const {
  check_writable("copy_from", *this);
  check_same_device("copy_from: the source", *source.data_, data_->context());
  if (source.bytes_ != bytes_) {
    throw InvalidArgument(
        concat("copy_from: the source has ", source.bytes_, " bytes, not ", bytes_));
  }
  if (source.data_ == data_ && source.offset_ < offset_ + bytes_ &&
      offset_ < source.offset_ + bytes_) {
    throw InvalidArgument("copy_from: the source overlaps the destination");
  }
  Queue& queue = queue_for(stream, data_->context());
  if (bytes_ != 0) queue.copy(location_of(*this), location_of(source), bytes_);
}

void Buffer::clear(const std::optional<Stream>& stream) const {
  check_writable("clear", *this);
  Queue& queue = queue_for(stream, data_->context());
  if (bytes_ != 0) queue.clear(location_of(*this), bytes_);
}

}  // namespace kjit
