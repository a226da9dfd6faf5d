#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {
namespace {

void* address_of(Location location) {
  return static_cast<char*>(location.allocation->address()) + location.offset;
}

class GpuMarker final : public Marker {
 public:
  explicit GpuMarker(GpuContext& context) : Marker(context), gpu_(context) {
    gpu_.call(gpu_.api.event_create, &event, 0U);
  }
  ~GpuMarker() override { gpu_.release(gpu_.api.event_destroy, event); }

  void synchronize() override { gpu_.call(gpu_.api.event_synchronize, event); }

  bool done() override {
    const GpuContext::Scope scope(gpu_);
    const int status = gpu_.api.event_query.function(event);
    if (status != vendor::not_ready) gpu_.api.check(status, gpu_.api.event_query.name);
    return status == 0;
  }

  double seconds_since(Marker& start) override {
    float milliseconds = 0;
    gpu_.call(gpu_.api.event_elapsed, &milliseconds, static_cast<GpuMarker&>(start).event, event);
    return static_cast<double>(milliseconds) / 1e3;
  }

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
    if (is_ours_) gpu_.release(gpu_.api.stream_destroy, stream_);
  }

  void synchronize() override { gpu_.call(gpu_.api.stream_synchronize, stream_); }
  void* native() override { return stream_; }

  bool is_capturing() override {
    int status = 0;
    if (stream_ != nullptr) gpu_.call(gpu_.api.stream_is_capturing, stream_, &status);
    return status != 0;
  }

  std::shared_ptr<Marker> record() override {
    auto marker = std::make_shared<GpuMarker>(gpu_);
    gpu_.call(gpu_.api.event_record, marker->event, stream_);
    return marker;
  }
  void wait(Marker& marker) override {
    gpu_.call(gpu_.api.stream_wait, stream_, static_cast<GpuMarker&>(marker).event, 0U);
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
  GpuContext& gpu_;
  void* stream_;
  bool is_ours_;
};

}  // namespace

GpuContext::GpuContext(const Api& driver, DeviceInfo info, std::uintptr_t binding)
    : Context(std::move(info), driver.native(binding), driver.version()),
      api(driver),
      binding_(binding),
      default_queue_(std::make_shared<GpuQueue>(*this, nullptr, false)) {}

std::shared_ptr<Allocation> GpuContext::allocate(std::size_t bytes) {
  if (bytes == 0) return adopt(nullptr, 0, nullptr);
  void* address = nullptr;
  call(api.allocate, &address, bytes);
  // Freeing is not promised to wait for kernels on other streams, so it takes an owner's way.
  return adopt(address, bytes, {address, [this](void* memory) { release(api.free, memory); }});
}

std::shared_ptr<Allocation> GpuContext::adopt(void* address, std::size_t bytes,
                                              std::shared_ptr<void> owner) {
  if (owner.use_count() != 0)
    owner = {address, [this, kept = std::move(owner)](void*) { finish_all(); }};
  return std::make_shared<GpuAllocation>(*this, address, bytes, std::move(owner));
}

std::shared_ptr<Queue> GpuContext::create_queue() {
  void* stream = nullptr;
  call(api.stream_create, &stream, vendor::stream_non_blocking);
  return std::make_shared<GpuQueue>(*this, stream, true);
}

std::shared_ptr<Queue> GpuContext::adopt_queue(void* native) {
  return std::make_shared<GpuQueue>(*this, native, false);
}

}  // namespace kjit::drivers::gpu
