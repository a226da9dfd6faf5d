// The base of the CUDA and HIP drivers.
#pragma once

#include <string>

#include "drivers/driver.h"
#include "vendor/gpu.h"

namespace kjit::drivers::gpu {

/// What CUDA and HIP have in common, and the few places where they part.
class Api : public Driver, public vendor::Gpu {
 public:
  Api(const os::SharedLibrary& library, Backend backend)
      : vendor::Gpu(library, backend == Backend::hip), backend_(backend) {}

  std::vector<DeviceInfo> list(std::vector<std::string>& faults) final;
  std::shared_ptr<Context> open(const DeviceInfo& device) final;
  std::shared_ptr<Context> adopt(void* context, void* device,
                                 const std::vector<DeviceInfo>& devices) final;

  /// Throws DeviceError, OutOfMemory or Refused, with the call, the code's name and the likely
  /// cause.
  void check(int status, const char* call) const {
    if (status != 0) report(status, call);
  }
  template <class Type>
  void call(const vendor::Call<Type>& what, auto... arguments) const {
    check(what.function(arguments...), what.name);
  }
  /// For a call whose failure is no error.
  template <class Type>
  bool attempt(const vendor::Call<Type>& what, auto... arguments) const noexcept {
    const bool succeeded = what.function(arguments...) == 0;
    if (!succeeded) forget_failure();
    return succeeded;
  }

  /// Keeps a failed call from showing in the host's next check for errors.
  virtual void forget_failure() const noexcept {}

  /// Whether `exit` has come as far as the driver's own clean-up, after which HIP's calls crash.
  static bool is_ending();
  int version() const;
  std::string uuid_of(const DeviceInfo& info) const;

  /// What `enter` takes to make this device current.
  virtual std::uintptr_t bind(int device) const = 0;
  /// Makes the device current on this thread. Returns what `leave` needs to put the host's choice
  /// back, or nothing if it was current already.
  virtual std::optional<std::uintptr_t> enter(std::uintptr_t device) const = 0;
  virtual void leave(std::uintptr_t previous) const noexcept = 0;
  virtual NativeContext native(std::uintptr_t device) const = 0;

  /// Has `life` marked when the graph that this stream is capturing ends, if the driver can tell.
  virtual void watch_graph(void* /*stream*/,
                           const std::shared_ptr<detail::GraphLife>& /*life*/) const {}

  /// Lets a function use this much dynamic shared memory.
  virtual void allow_shared(void* function, std::size_t bytes) const = 0;
  virtual void start(void* function, const LaunchConfig& config, void* stream,
                     void** values) const = 0;

 protected:
  virtual std::string error_name(int status) const = 0;
  /// Whether a driver that finds no GPU is as it should be.
  virtual bool expects_no_gpu() const = 0;
  /// The device that a binding is on.
  virtual int device_of(std::uintptr_t binding) const = 0;
  virtual const vendor::DeviceAttributes& attributes() const = 0;
  /// Sets the architecture, the driver, and any limit that the vendor counts its own way.
  virtual void complete(DeviceInfo& info, int device, int version) const = 0;

  void initialize() const;
  std::uint32_t attribute(int which, int device) const;
  void start_plain(void* function, const LaunchConfig& config, void* stream, void** values) const;

 private:
  [[noreturn]] void report(int status, const char* call) const;
  /// As `check`, but a machine that is meant to have no GPU gets Absent.
  void check_start(int status, const char* call) const;
  DeviceInfo describe(int ordinal) const;
  int handle_of(const DeviceInfo& info) const;

  Backend backend_;
  mutable bool is_initialized_ = false;  ///< The registry makes one call at a time.
};

/// Whether a library failed to load because there is none, and not because of a fault in it.
bool is_not_found(const Error& error, const std::string& library);

/// `12.4`, of a version as CUDA counts it.
std::string cuda_version_text(int version);

inline std::array<unsigned, 3> extents(const Dim3& d) {
  return {static_cast<unsigned>(d.x), static_cast<unsigned>(d.y), static_cast<unsigned>(d.z)};
}

}  // namespace kjit::drivers::gpu
