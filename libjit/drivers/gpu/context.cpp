#include "drivers/gpu/context.h"

#include "drivers/gpu/stream.h"

namespace kjit::drivers::gpu {

GpuContext::GpuContext(const Api& driver, DeviceInfo info, std::uintptr_t binding)
    : Context(std::move(info), driver.native(binding), driver.version()),
      api(driver),
      binding_(binding),
      default_stream_(std::make_shared<GpuStream>(*this, nullptr, GpuStream::Owner::driver)) {}

void* GpuContext::create_native_stream() const {
  void* stream = nullptr;
  call(api.stream_create, &stream, vendor::stream_non_blocking);
  return stream;
}

std::shared_ptr<StreamImpl> GpuContext::create_stream() {
  return std::make_shared<GpuStream>(*this, create_native_stream(), GpuStream::Owner::kjit);
}

std::shared_ptr<StreamImpl> GpuContext::adopt_stream(void* native) {
  if (reinterpret_cast<std::uintptr_t>(native) == vendor::stream_legacy) return default_stream_;
  return std::make_shared<GpuStream>(*this, native, GpuStream::Owner::host);
}

bool GpuContext::is_capturing(void* stream) const {
  if (stream == nullptr) return false;
  const Scope scope(*this);
  int status = 0;
  api.call(api.stream_is_capturing, stream, &status);
  return status != 0;
}

bool GpuContext::is_default_stream_barred() const {
  const Scope scope(*this);
  int ignored = 0;
  if (api.stream_is_capturing.function(nullptr, &ignored) != vendor::capture_implicit) return false;
  api.forget_failure();
  return true;
}

CaptureId GpuContext::capture_of(void* stream) const {
  if (!is_capturing(stream)) return std::nullopt;
  int status = 0;
  unsigned long long id = 0;
  call(api.stream_capture, stream, &status, &id);
  return id;
}

detail::GraphRef GpuContext::graph_of(void* stream) {
  const CaptureId capture = capture_of(stream);
  if (!capture) return nullptr;
  const std::lock_guard lock(mutex_);
  if (const auto known = graphs_.find(capture); known != graphs_.end()) return known->second;
  std::erase_if(graphs_, [](const auto& graph) { return graph.second->is_destroyed.load(); });
  const auto life = std::make_shared<detail::GraphLife>();
  const Scope scope(*this);
  api.watch_graph(stream, life);
  return graphs_[capture] = life;
}

void GpuContext::retire(std::shared_ptr<void> resource) { retire(Resources{std::move(resource)}); }

void GpuContext::retire(Resources resources) {
  const std::lock_guard lock(mutex_);
  retired_.splice(retired_.end(), resources);
}

GpuContext::Resources GpuContext::take_retired() {
  const std::lock_guard lock(mutex_);
  return std::exchange(retired_, {});
}

bool GpuContext::release_retired(std::shared_ptr<void> another) {
  Resources idle = take_retired();
  if (another.use_count() != 0) idle.push_back(std::move(another));
  if (idle.empty()) return false;
  if (work.wait()) return true;
  retire(std::move(idle));
  return false;
}

void GpuContext::synchronize() {
  Resources idle = take_retired();
  try {
    call(api.synchronize);
  } catch (const DeviceError&) {
    retire(std::move(idle));
    throw;
  }
  work.prune();
}

std::shared_ptr<Allocation> GpuContext::allocate(std::size_t bytes) {
  if (bytes == 0) return adopt(nullptr, 0, nullptr);
  void* address = nullptr;
  try {
    call(api.allocate, &address, bytes);
  } catch (const OutOfMemory&) {
    if (!release_retired()) throw;
    call(api.allocate, &address, bytes);
  }
  const auto free = [this](void* memory) { release([&] { call(api.free, memory); }); };
  return adopt(address, bytes, {address, free});
}

std::shared_ptr<Allocation> GpuContext::adopt(void* address, std::size_t bytes,
                                              std::shared_ptr<void> owner) {
  if (owner.use_count() != 0) {
    owner = {address, [this, kept = std::move(owner)](void*) mutable {
               release([&] { release_retired(std::move(kept)); });
             }};
  }
  return std::make_shared<GpuAllocation>(*this, address, bytes, std::move(owner));
}

}  // namespace kjit::drivers::gpu
