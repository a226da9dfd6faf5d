#include "drivers/handles.h"

#include <thread>

#include "base/text.h"
#include "core/interrupt.h"

// Devices, events, streams and buffers: the checks, and then the driver.
namespace kjit {

using namespace drivers;

namespace {

template <class T>
T& usable(const std::shared_ptr<T>& resource) {
  resource->context().check_process();
  return *resource;
}

/// A context is never destroyed, so the handle needs no count.
Device device_of(const Resource& resource) {
  return Access::make<Device>(
      std::shared_ptr<Context>(std::shared_ptr<void>(), &resource.context()));
}

/// No driver's own wait can be interrupted, so a thread that may be polls first. Short work is
/// seen at once, and long work at most a fiftieth late.
void poll(EventImpl& event) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (Clock::time_point asked = start; is_interruptible() && !event.done();) {
    const Clock::time_point now = Clock::now();
    if (now - start < 100us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 50, 2ms));
    }
    if (now - asked < 50ms) continue;
    asked = now;
    check_interrupt();
  }
}

/// The stream, for a call that waits for it.
StreamImpl& polled(std::string_view call, StreamImpl& impl) {
  // The driver would refuse too, but only after it had broken the capture.
  if (impl.is_capturing()) {
    throw InvalidArgument(concat(call, ": a stream can't be waited for while it is captured"));
  }
  if (is_interruptible()) poll(*impl.record());
  return impl;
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
  if (host == nullptr && bytes != 0) {
    throw InvalidArgument(concat(call, ": the host pointer is null"));
  }
}

}  // namespace

void drivers::report_other_device(std::string_view what, const Resource& resource,
                                  const Context& context) {
  const std::string& owner = resource.context().info().id;
  if (owner == context.info().id) {
    throw InvalidArgument(concat(what, " belongs to another context of ", owner));
  }
  throw InvalidArgument(concat(what, " belongs to ", owner, ", not to ", context.info().id));
}

const DeviceInfo& Device::info() const { return data_->info(); }
Target Device::target() const { return data_->target(); }
void* Device::native() const { return data_->native(); }
Stream Device::default_stream() const { return Access::make<Stream>(data_->default_stream()); }

Buffer Device::allocate(DType dtype, std::size_t count) const {
  data_->check_process();
  if (count > info().memory_bytes / size_of(dtype)) {
    throw OutOfMemory(concat("allocate: ", count, " elements of ", name_of(dtype),
                             " are more than the ", info().memory_bytes, " bytes of ", info().id));
  }
  return Access::make<Buffer>(data_->allocate(count * size_of(dtype)), dtype);
}

Buffer Device::adopt_memory(void* address, DType dtype, std::size_t count,
                            std::shared_ptr<void> owner) const {
  data_->check_process();
  const auto position = reinterpret_cast<std::uintptr_t>(address);
  if (address == nullptr && count != 0) throw InvalidArgument("adopt_memory: the address is null");
  if (count > (UINTPTR_MAX - position) / size_of(dtype)) {
    throw InvalidArgument(concat("adopt_memory: ", count, " elements of ", name_of(dtype),
                                 " pass the end of the address space"));
  }
  return Access::make<Buffer>(data_->adopt(address, count * size_of(dtype), std::move(owner)),
                              dtype);
}

Buffer Device::adopt_cl_memory(void* memory, DType dtype) const {
  data_->check_process();
  return Access::make<Buffer>(data_->adopt_cl_memory(memory), uint8).reinterpret(dtype);
}

Stream Device::create_stream() const {
  data_->check_process();
  return Access::make<Stream>(data_->create_stream());
}

Stream Device::adopt_stream(void* native) const {
  data_->check_process();
  if (native == nullptr || native == data_->default_stream()->native()) return default_stream();
  return Access::make<Stream>(data_->adopt_stream(native));
}

void Device::synchronize() const {
  data_->check_process();
  data_->synchronize();
}

void Event::synchronize() const {
  poll(usable(data_));
  data_->synchronize();
}

bool Event::done() const { return usable(data_).done(); }

std::chrono::duration<double> Event::since(const Event& start) const {
  check_same_device("the start event", *start.data_, data_->context());
  start.synchronize();
  synchronize();
  return std::chrono::duration<double>(data_->seconds_since(*start.data_));
}

void Stream::synchronize() const { polled("synchronize", usable(data_)).synchronize(); }
Event Stream::record() const { return Access::make<Event>(usable(data_).record()); }
bool Stream::is_capturing() const { return usable(data_).is_capturing(); }

detail::GraphRef detail::graph_of(const Stream& stream) {
  return usable(Access::data(stream)).graph();
}
Device Stream::device() const { return device_of(*data_); }

void* Stream::native() const {
  data_->note_use();
  return data_->native();
}

bool Stream::wraps_same(const Stream& other) const {
  return &data_->context() == &other.data_->context() && data_->native() == other.data_->native();
}

void Stream::wait(const Event& event) const {
  check_same_device("the event", *Access::data(event), data_->context());
  data_->note_use();
  usable(data_).wait(*Access::data(event));
}

Buffer::Buffer(std::shared_ptr<Allocation> allocation, DType dtype)
    : data_(std::move(allocation)),
      address_(data_->address()),
      bytes_(data_->size()),
      dtype_(dtype) {}

void* Buffer::cl_memory() const { return data_->cl_memory(); }
Device Buffer::device() const { return device_of(*data_); }

bool Buffer::overlaps(const Buffer& other) const {
  // The same memory may have been adopted twice.
  if (cl_memory() != other.cl_memory() || bytes_ == 0 || other.bytes_ == 0) return false;
  const std::uintptr_t ours = position_of(*this);
  const std::uintptr_t theirs = position_of(other);
  return ours < theirs + other.bytes_ && theirs < ours + bytes_;
}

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
  StreamImpl& impl = stream_for(stream, data_->context());
  if (bytes != 0) polled("write", impl).write(location_of(*this), host, bytes);
}

void Buffer::read(void* host, std::size_t bytes, const std::optional<Stream>& stream) const {
  check_host_range("read", *this, host, bytes);
  StreamImpl& impl = stream_for(stream, data_->context());
  if (bytes != 0) polled("read", impl).read(host, location_of(*this), bytes);
}

void Buffer::copy_from(const Buffer& source, const std::optional<Stream>& stream) const {
  check_writable("copy_from", *this);
  check_same_device("copy_from: the source", *source.data_, data_->context());
  if (source.bytes_ != bytes_) {
    throw InvalidArgument(
        concat("copy_from: the source has ", source.bytes_, " bytes, not ", bytes_));
  }
  if (overlaps(source)) throw InvalidArgument("copy_from: the source overlaps the destination");
  StreamImpl& impl = stream_for(stream, data_->context());
  if (bytes_ != 0) impl.copy(location_of(*this), location_of(source), bytes_);
}

void Buffer::clear(const std::optional<Stream>& stream) const {
  check_writable("clear", *this);
  StreamImpl& impl = stream_for(stream, data_->context());
  if (bytes_ != 0) impl.clear(location_of(*this), bytes_);
}

}  // namespace kjit
