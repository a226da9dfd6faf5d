// One CUDA or HIP device: making it current, its memory, and releasing what its work has used.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "drivers/gpu/api.h"
#include "drivers/gpu/work_tracker.h"

namespace kjit::drivers::gpu {

/// The host may be capturing a graph on any thread, so only `synchronize` waits for the whole
/// device.
class GpuContext final : public Context {
 public:
  GpuContext(const Api& driver, DeviceInfo info, std::uintptr_t binding);

  std::string hardware_id() const override { return api.uuid_of(info()); }
  std::shared_ptr<Allocation> allocate(std::size_t bytes) override;
  const std::shared_ptr<StreamImpl>& default_stream() override { return default_stream_; }
  std::shared_ptr<StreamImpl> create_stream() override;
  void synchronize() override;
  std::shared_ptr<StreamImpl> adopt_stream(void* native) override;
  std::shared_ptr<Allocation> adopt(void* address, std::size_t bytes,
                                    std::shared_ptr<void> owner) override;
  std::shared_ptr<ModuleImpl> load(const Binary& binary, std::string_view device_code) override;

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

  /// A scope for all but launches. Without it, to allocate, free, load or query would break any
  /// capture in the process.
  class RelaxedScope {
   public:
    explicit RelaxedScope(const GpuContext& context)
        : api_(context.api), scope_(context), is_set_(exchange()) {}
    ~RelaxedScope() {
      if (is_set_) exchange();
    }

   private:
    bool exchange() { return api_.attempt(api_.exchange_capture_mode, &mode_); }

    const Api& api_;
    Scope scope_;
    int mode_ = vendor::capture_relaxed;
    bool is_set_;
  };

  /// One checked call, with the device current.
  void call(const auto& what, auto... arguments) const {
    const RelaxedScope scope(*this);
    api.call(what, arguments...);
  }

  /// For destructors. A failure means that the device is lost, and its work and handles with it.
  void release(const auto& action) const noexcept try {
    if (!is_inherited() && !Api::is_ending()) action();
  } catch (const DeviceError&) {
    return;
  }

  /// A stream that is not ordered with the default one.
  void* create_native_stream() const;
  bool is_capturing(void* stream) const;
  /// The default stream can't be used at all while a stream that is ordered with it is captured.
  bool is_default_stream_barred() const;
  CaptureId capture_of(void* stream) const;
  detail::GraphRef graph_of(void* stream);

  /// Drops the resource after the next wait for kjit's work. It calls no driver, so an engine may
  /// end after the context has.
  void retire(std::shared_ptr<void> resource);

  const Api& api;
  Relays relays;
  WorkTracker work{*this};

 private:
  using Resources = std::list<std::shared_ptr<void>>;

  void retire(Resources resources);
  Resources take_retired();
  /// Waits for kjit's work, and drops what was retired and `another`. While a capture prevents that
  /// wait, they stay retired. Returns whether any was dropped.
  bool release_retired(std::shared_ptr<void> another = nullptr);

  std::uintptr_t binding_;
  std::shared_ptr<StreamImpl> default_stream_;
  std::mutex mutex_;
  Resources retired_;
  std::map<CaptureId, std::shared_ptr<detail::GraphLife>> graphs_;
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
