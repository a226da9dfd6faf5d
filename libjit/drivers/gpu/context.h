#pragma once

#include "drivers/gpu/api.h"

namespace kjit::drivers::gpu {

class GpuContext final : public Context {
 public:
  GpuContext(const Api& driver, DeviceInfo info, std::uintptr_t binding);

  std::shared_ptr<Allocation> allocate(std::size_t bytes) override;
  const std::shared_ptr<Queue>& default_queue() override { return default_queue_; }
  std::shared_ptr<Queue> create_queue() override;
  void synchronize() override { call(api.synchronize); }
  std::shared_ptr<Queue> adopt_queue(void* native) override;
  std::shared_ptr<Allocation> adopt(void* address, std::size_t bytes,
                                    std::shared_ptr<void> owner) override;
  std::shared_ptr<Program> load(const Binary& binary, std::string_view device_code) override;

  /// Makes the device current, and puts the host's choice back at the end.
  class Scope {
   public:
    explicit Scope(const GpuContext& context)
        : api_(context.api), previous_(api_.enter(context.binding_)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (previous_) api_.leave(*previous_);
    }

   private:
    const Api& api_;
    std::optional<std::uintptr_t> previous_;
  };

  /// One checked call, with the device current.
  void call(const auto& what, auto... arguments) const {
    const Scope scope(*this);
    api.call(what, arguments...);
  }

  /// These two are for destructors. A failure means that the driver is shutting down or the device
  /// is lost, and either way the work and the handle are gone.
  void finish_all() const noexcept { attempt(api.synchronize); }
  void release(const vendor::Call<int(void*)>& destroy, void* handle) const noexcept {
    if (handle != nullptr) attempt(destroy, handle);
  }

  const Api& api;

 private:
  void attempt(const auto& what, auto... arguments) const noexcept try {
    if (is_inherited()) return;
    const Scope scope(*this);
    what.function(arguments...);
  } catch (const DeviceError&) {
    return;
  }

  std::uintptr_t binding_;
  std::shared_ptr<Queue> default_queue_;
};

/// Memory that `owner` keeps alive. With none, it is the host's to keep.
class GpuAllocation final : public Allocation {
 public:
  GpuAllocation(GpuContext& context, void* address, std::size_t size, std::shared_ptr<void> owner)
      : Allocation(context, size), address_(address), owner_(std::move(owner)) {}
  void* address() const override { return address_; }

 private:
  void* address_;
  std::shared_ptr<void> owner_;
};

}  // namespace kjit::drivers::gpu
