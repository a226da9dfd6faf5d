#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {
namespace {

void* address_of(Location location) {
  return static_cast<char*>(location.allocation->address()) + location.offset;
}

/// Tells one capture from every other in the process.
using CaptureId = std::optional<unsigned long long>;

/// One that was recorded in a capture marks a place in the graph, and no work that runs. To ask the
/// driver about it is an error, during the capture and after.
class GpuMarker final : public Marker {
 public:
  GpuMarker(GpuContext& context, CaptureId in) : Marker(context), capture(in), gpu_(context) {
    gpu_.call(gpu_.api.event_create, &event, 0U);
  }
  ~GpuMarker() override {
    gpu_.release([&] { gpu_.call(gpu_.api.event_destroy, event); });
  }

  void synchronize() override {
    if (!capture) gpu_.call(gpu_.api.event_synchronize, event);
  }

  bool done() override {
    if (capture) return true;
    const GpuContext::RelaxedScope scope(gpu_);
    const int status = gpu_.api.event_query.function(event);
    if (status != vendor::not_ready) gpu_.api.check(status, gpu_.api.event_query.name);
    return status == 0;
  }

  double seconds_since(Marker& start) override {
    const auto& first = static_cast<GpuMarker&>(start);
    if (capture || first.capture) {
      throw InvalidArgument("since: an event that was recorded in a capture has no time");
    }
    float milliseconds = 0;
    gpu_.call(gpu_.api.event_elapsed, &milliseconds, first.event, event);
    return static_cast<double>(milliseconds) / 1e3;
  }

  const CaptureId capture;
  void* event = nullptr;

 private:
  GpuContext& gpu_;
};

class GpuQueue final : public Queue {
 public:
  /// A null stream is the device's default one, which other libraries order their work with too.
  GpuQueue(GpuContext& context, void* stream, bool is_ours)
      : Queue(context), gpu_(context), stream_(stream), is_ours_(is_ours) {}
  ~GpuQueue() override {
    if (is_ours_) gpu_.release([&] { gpu_.call(gpu_.api.stream_destroy, stream_); });
  }

  void synchronize() override { gpu_.call(gpu_.api.stream_synchronize, stream_); }
  void* native() override { return stream_; }

  bool is_capturing() override {
    if (stream_ == nullptr) return false;
    const GpuContext::Scope scope(gpu_);
    int status = 0;
    gpu_.api.call(gpu_.api.stream_is_capturing, stream_, &status);
    return status != 0;
  }

  std::shared_ptr<Marker> record() override {
    auto marker = std::make_shared<GpuMarker>(gpu_, capture());
    gpu_.call(gpu_.api.event_record, marker->event, stream_);
    return marker;
  }

  void wait(Marker& marker) override {
    auto& awaited = static_cast<GpuMarker&>(marker);
    const CaptureId ours = capture();
    if (ours == awaited.capture) {
      gpu_.call(gpu_.api.stream_wait, stream_, awaited.event, 0U);
    } else if (ours) {
      awaited.synchronize();  // A graph can't wait for work outside it, so the host does.
    } else {
      // It joins this stream to the capture, or fails because that has ended.
      const GpuContext::Scope scope(gpu_);
      gpu_.api.attempt(gpu_.api.stream_wait, stream_, awaited.event, 0U);
    }
  }

  void write(Location to, const void* from, std::size_t bytes) override {
    gpu_.call(gpu_.api.copy_to_device, address_of(to), from, bytes, stream_);
    synchronize();
  }
  void read(void* to, Location from, std::size_t bytes) override {
    gpu_.call(gpu_.api.copy_to_host, to, address_of(from), bytes, stream_);
    synchronize();
  }
  void copy(Location to, Location from, std::size_t bytes) override {
    gpu_.call(gpu_.api.copy_on_device, address_of(to), address_of(from), bytes, stream_);
  }
  void clear(Location at, std::size_t bytes) override {
    gpu_.call(gpu_.api.set_bytes, address_of(at), std::uint8_t{0}, bytes, stream_);
  }

 private:
  CaptureId capture() {
    if (!is_capturing()) return std::nullopt;
    int status = 0;
    unsigned long long id = 0;
    gpu_.call(gpu_.api.stream_capture, stream_, &status, &id);
    return id;
  }

  GpuContext& gpu_;
  void* stream_;
  bool is_ours_;
};

}  // namespace

std::shared_ptr<Queue> GpuContext::make_queue(void* stream, bool is_ours) {
  return std::make_shared<GpuQueue>(*this, stream, is_ours);
}

std::shared_ptr<Queue> GpuContext::create_queue() {
  void* stream = nullptr;
  call(api.stream_create, &stream, vendor::stream_non_blocking);
  return make_queue(stream, true);
}

std::shared_ptr<Queue> GpuContext::adopt_queue(void* native) {
  if (reinterpret_cast<std::uintptr_t>(native) == vendor::stream_legacy) return default_queue_;
  return make_queue(native, false);
}

}  // namespace kjit::drivers::gpu
