// What each device API implements. The public handles check their arguments, so a driver takes
// sizes, offsets and ownership as right. Every object is safe to share between threads.
#pragma once

#include <kjit/binary.h>
#include <kjit/device.h>
#include <kjit/error.h>
#include <kjit/kernel.h>

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "os/fork.h"

namespace kjit::drivers {

/// The driver won't load this binary. Another build of it might do.
class Refused : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The machine has no such driver, or no device for it. Nothing is broken.
class Absent : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Anything that belongs to one device. A context is never destroyed.
class Resource {
 public:
  explicit Resource(Context& owner) : context_(owner) {}
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
  Context& context() const { return context_; }

 private:
  Context& context_;
};

/// Destroying it waits for the work that may use it, unless the memory is only borrowed.
class Allocation : public Resource {
 public:
  Allocation(Context& owner, std::size_t size) : Resource(owner), size_(size) {}
  std::size_t size() const { return size_; }
  virtual void* address() const = 0;
  virtual void* cl_memory() const { return nullptr; }

 private:
  std::size_t size_;
};

struct Location {
  const Allocation* allocation;
  std::size_t offset;
};

class EventImpl : public Resource {
 public:
  using Resource::Resource;
  virtual void synchronize() = 0;
  virtual bool done() = 0;
  /// Both have been reached.
  virtual double seconds_since(EventImpl& start) = 0;
};

class StreamImpl : public Resource {
 public:
  using Resource::Resource;
  virtual void synchronize() = 0;
  virtual std::shared_ptr<EventImpl> record() = 0;
  virtual void wait(EventImpl& event) = 0;
  virtual void* native() = 0;
  virtual bool is_capturing() { return false; }
  virtual detail::GraphRef graph() { return nullptr; }

  /// These two return when the copy is complete.
  virtual void write(Location to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, Location from, std::size_t bytes) = 0;
  virtual void copy(Location to, Location from, std::size_t bytes) = 0;
  virtual void clear(Location at, std::size_t bytes) = 0;

  /// The handles note each time that they give it work or hand it out, and the tuner asks.
  void note_use() { is_used_.store(true, std::memory_order_relaxed); }
  bool was_used_since_asked() { return is_used_.exchange(false); }

 private:
  std::atomic<bool> is_used_{false};
};

struct Launch {
  const LaunchConfig& config;
  StreamImpl& stream;
  void** values;  ///< The bytes of each visible parameter.
  /// For each, the buffer that it points into, if it came as one. Null for an unchecked launch.
  const Location* buffers;
};

class Function {
 public:
  virtual ~Function() = default;
  virtual void launch(const Launch& launch) = 0;
  virtual std::uint32_t occupancy(std::uint32_t block_threads, std::size_t shared) = 0;
  /// Keeps its program loaded for good.
  virtual void* native() = 0;

  std::uint32_t max_threads = 0;
  std::uint32_t static_shared_bytes = 0;
};

/// A loaded binary. It outlives its functions.
class ModuleImpl : public std::enable_shared_from_this<ModuleImpl> {
 public:
  virtual ~ModuleImpl() = default;
  virtual std::unique_ptr<Function> function(const KernelInfo& kernel) = 0;
  /// The memory of the binary's variable at this index, and its offset there.
  virtual std::pair<std::shared_ptr<Allocation>, std::size_t> variable(std::size_t index) = 0;
};

/// An OpenCL device's own compiler, which makes its binaries out of kjit's.
struct DeviceCompiler {
  enum class Input { spirv, spir, source };
  Input input;
  std::string build_name;
  std::string library;
};

/// The vendor's context. CUDA reuses the address of a destroyed one, but not its serial.
struct NativeContext {
  void* handle = nullptr;
  std::uint64_t serial = 0;
};

/// One device, in one of the vendor's contexts.
class Context {
 public:
  Context(DeviceInfo info, NativeContext native, int driver_version = 0)
      : info_(std::move(info)),
        target_(Target::parse(info_.architecture)),
        native_(native.handle),
        digest_(Hasher("device")
                    .add("id", info_.id)
                    .add("context", reinterpret_cast<std::uintptr_t>(native.handle))
                    .add("serial", native.serial)
                    .finish()),
        driver_version_(driver_version) {}
  virtual ~Context() = default;

  const DeviceInfo& info() const { return info_; }
  const Target& target() const { return target_; }
  void* native() const { return native_; }
  /// Tells contexts apart within the process.
  Digest digest() const { return digest_; }
  int driver_version() const { return driver_version_; }
  /// Tells devices apart between processes, which may each number them another way.
  virtual std::string hardware_id() const { return info_.id; }

  /// Drivers don't survive a fork: they hang or crash. Destructors ask this, and all else checks.
  bool is_inherited() const { return generation_ != os::fork_generation(); }
  void check_process() const {
    if (is_inherited()) report_fork();
  }
  [[noreturn]] static void report_fork();

  virtual std::shared_ptr<Allocation> allocate(std::size_t bytes) = 0;
  virtual const std::shared_ptr<StreamImpl>& default_stream() = 0;
  virtual std::shared_ptr<StreamImpl> create_stream() = 0;
  virtual void synchronize() = 0;

  /// These take the host's handles, and throw InvalidArgument for one that the device can't use.
  virtual std::shared_ptr<StreamImpl> adopt_stream(void* native) = 0;
  virtual std::shared_ptr<Allocation> adopt(void* address, std::size_t bytes,
                                            std::shared_ptr<void> owner) = 0;
  virtual std::shared_ptr<Allocation> adopt_cl_memory(void* memory);

  /// Null if the driver loads kjit's binaries as they are.
  virtual const DeviceCompiler* device_compiler() const { return nullptr; }
  /// `device_code` is what the device's compiler made, if it has one. Throws Refused.
  virtual std::shared_ptr<ModuleImpl> load(const Binary& binary, std::string_view device_code) = 0;

 private:
  DeviceInfo info_;
  Target target_;
  void* native_;
  Digest digest_;
  int driver_version_;
  unsigned generation_ = os::fork_generation();
};

/// One device API.
class Driver {
 public:
  virtual ~Driver() = default;
  /// Adds to `faults` why any part of it doesn't work.
  virtual std::vector<DeviceInfo> list(std::vector<std::string>& faults) = 0;
  /// `device` is one from `list`.
  virtual std::shared_ptr<Context> open(const DeviceInfo& device) = 0;
  /// `devices` are those from `list`.
  virtual std::shared_ptr<Context> adopt(void* context, void* device,
                                         const std::vector<DeviceInfo>& devices) = 0;
  /// The ordinal of the device whose own memory has this address, if the driver can tell.
  virtual std::optional<int> holder_of(const void*) const { return std::nullopt; }
};

/// Each throws DeviceError if its library doesn't load. A GPU's that is missing is Absent.
std::unique_ptr<Driver> make_cuda_driver();
std::unique_ptr<Driver> make_hip_driver();
std::unique_ptr<Driver> make_opencl_driver();

}  // namespace kjit::drivers
