#include "drivers/gpu/stream.h"

namespace kjit::drivers::gpu {
namespace {

void* address_of(Location location) {
  return static_cast<char*>(location.allocation->address()) + location.offset;
}

}  // namespace

GpuStream::GpuStream(GpuContext& context, void* stream, Owner owner)
    : StreamImpl(context), gpu_(context), stream_(stream), owner_(owner) {
  if (owner_ == Owner::kjit) gpu_.work.add_stream(stream_);
}

GpuStream::~GpuStream() {
  if (owner_ != Owner::kjit) return;
  gpu_.release([&] {
    gpu_.work.remove_stream(stream_);
    gpu_.call(gpu_.api.stream_destroy, stream_);
  });
}

void GpuStream::track_work() {
  if (owner_ != Owner::host || is_capturing()) return;
  const std::lock_guard lock(mutex_);
  if (end_) {
    end_->record_again();
  } else {
    end_ = gpu_.work.add_event(stream_);
  }
}

std::shared_ptr<EventImpl> GpuStream::record() {
  // The driver would refuse too, but only after it had broken the capture.
  if (owner_ == Owner::driver && gpu_.is_default_stream_barred()) {
    throw InvalidArgument(
        "the default stream can't be waited for while a blocking stream is captured; capture on a "
        "non-blocking stream, or first use the same arrays on the captured one");
  }
  return std::make_shared<GpuEvent>(gpu_, stream_, 0);
}

void GpuStream::wait(EventImpl& recorded) {
  auto& awaited = static_cast<GpuEvent&>(recorded);
  const CaptureId ours = gpu_.capture_of(stream_);
  if (ours == awaited.capture) {
    gpu_.call(gpu_.api.stream_wait, stream_, awaited.event(), 0U);
  } else if (ours) {
    awaited.synchronize();  // A graph can't wait for work outside it, so the host does.
  } else {
    // It joins this stream to the capture, or fails because that has ended.
    const GpuContext::Scope scope(gpu_);
    gpu_.api.attempt(gpu_.api.stream_wait, stream_, awaited.event(), 0U);
  }
}

void GpuStream::write(Location to, const void* from, std::size_t bytes) {
  gpu_.call(gpu_.api.copy_to_device, address_of(to), from, bytes, stream_);
  synchronize();
}

void GpuStream::read(void* to, Location from, std::size_t bytes) {
  gpu_.call(gpu_.api.copy_to_host, to, address_of(from), bytes, stream_);
  synchronize();
}

void GpuStream::copy(Location to, Location from, std::size_t bytes) {
  gpu_.call(gpu_.api.copy_on_device, address_of(to), address_of(from), bytes, stream_);
  track_work();
}

void GpuStream::clear(Location at, std::size_t bytes) {
  gpu_.call(gpu_.api.set_bytes, address_of(at), std::uint8_t{0}, bytes, stream_);
  track_work();
}

}  // namespace kjit::drivers::gpu
