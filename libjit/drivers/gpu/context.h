#pragma once

#include "drivers/gpu/api.h"

namespace kjit::drivers::gpu {

class GpuContext final : public Context {
 public:
  GpuContext(const Api& driver, DeviceInfo info, int version, std::uintptr_t binding);

  std::shared_ptr<Allocation> allocate(std::size_t bytes) override;
  const std::shared_ptr<Queue>& default_queue() override { return default_queue_; }
  std::shared_ptr<Queue> create_queue() override;
  void synchronize() override { call(api.synchronize); }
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

  /// For destructors. A failure means that the driver is shutting down or the device is lost, and
  /// either way the handle is gone.
  void release(const vendor::Call<int(void*)>& destroy, void* handle,
               bool after_work = false) const noexcept;

  const Api& api;

 private:
  std::uintptr_t binding_;
  std::shared_ptr<Queue> default_queue_;
};

/// Memory that `owner` keeps alive, or if there is none, that this frees.
class GpuAllocation final : public Allocation {
 public:
  GpuAllocation(GpuContext& context, void* address, std::size_t size,
                std::shared_ptr<void> owner = nullptr)
      : Allocation(context, size), gpu_(context), address_(address), owner_(std::move(owner)) {}
  ~GpuAllocation() override {
    // Freeing is not promised to wait for kernels on other streams.
    if (!owner_) gpu_.release(gpu_.api.free, address_, true);
  }
  void* address() const override { return address_; }

 private:
  GpuContext& gpu_;
  void* address_;
  std::shared_ptr<void> owner_;
};

}  // namespace kjit::drivers::gpu
