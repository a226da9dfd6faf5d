#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {

GpuContext::GpuContext(const Api& driver, DeviceInfo info, std::uintptr_t binding)
    : Context(std::move(info), driver.native(binding), driver.version()),
      api(driver),
      binding_(binding),
      default_queue_(make_queue(nullptr, false)) {}

void GpuContext::retire(LoadedModule module) {
  const std::lock_guard lock(mutex_);
  retired_.push_back(std::move(module));
}

void GpuContext::unload_after(const auto& wait, auto... arguments) {
  std::list<LoadedModule> idle;
  std::unique_lock lock(mutex_);
  idle.swap(retired_);
  lock.unlock();
  try {
    call(wait, arguments...);
  } catch (const DeviceError&) {
    lock.lock();
    retired_.splice(retired_.end(), idle);
    throw;
  }
  for (const LoadedModule& module : idle) release([&] { call(api.module_unload, module.handle); });
}

void GpuContext::unload_retired() try {
  if (const std::lock_guard lock(mutex_); retired_.empty()) return;
  allocate(1);  // Freed at once, for the wait that comes with it.
} catch (const OutOfMemory&) {
  return;  // Whatever is freed next unloads them.
}

void GpuContext::synchronize() { unload_after(api.synchronize); }

std::shared_ptr<Allocation> GpuContext::allocate(std::size_t bytes) {
  if (bytes == 0) return adopt(nullptr, 0, nullptr);
  void* address = nullptr;
  call(api.allocate, &address, bytes);
  const auto free = [this](void* memory) { release([&] { unload_after(api.free, memory); }); };
  return std::make_shared<GpuAllocation>(*this, address, bytes,
                                         std::shared_ptr<void>(address, free));
}

std::shared_ptr<Allocation> GpuContext::adopt(void* address, std::size_t bytes,
                                              std::shared_ptr<void> owner) {
  // The host may hand its memory on at once, with no call to the driver.
  if (owner.use_count() != 0) {
    owner = {address, [this, kept = std::move(owner)](void*) { release([&] { synchronize(); }); }};
  }
  return std::make_shared<GpuAllocation>(*this, address, bytes, std::move(owner));
}

}  // namespace kjit::drivers::gpu
