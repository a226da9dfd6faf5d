#pragma once

#include <kjit/dtype.h>
#include <kjit/export.h>
#include <kjit/target.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

namespace drivers {
class Allocation;
class Context;
class EventImpl;
class StreamImpl;
}  // namespace drivers

class Device;

// The classes here are handles: cheap to copy and safe to share between threads. Their calls throw
// DeviceError when the driver fails, and InvalidArgument when the caller is wrong.

/// A point in a stream's work.
class KJIT_API Event {
 public:
  void synchronize() const;
  bool done() const;
  /// The device's time from `start` to this event. Waits for both.
  std::chrono::duration<double> since(const Event& start) const;

 private:
  friend struct Access;
  explicit Event(std::shared_ptr<drivers::EventImpl> event) : data_(std::move(event)) {}
  std::shared_ptr<drivers::EventImpl> data_;
};

/// Work that runs in order, asynchronously to the host and to other streams.
class KJIT_API Stream {
 public:
  /// Waits for the work so far, and throws if a kernel failed.
  void synchronize() const;
  Event record() const;
  /// Later work on this stream starts after the event.
  void wait(const Event& event) const;
  /// The `CUstream`, `hipStream_t` or `cl_command_queue`.
  void* native() const;
  Device device() const;
  /// Whether its work is going into a graph. Until that ends, it can't be waited for.
  bool is_capturing() const;

  /// Whether they are one native stream.
  friend bool operator==(const Stream& a, const Stream& b) {
    return a.data_ == b.data_ || a.wraps_same(b);
  }
  friend bool operator!=(const Stream& a, const Stream& b) { return !(a == b); }

 private:
  friend struct Access;
  bool wraps_same(const Stream& other) const;
  explicit Stream(std::shared_ptr<drivers::StreamImpl> stream) : data_(std::move(stream)) {}
  std::shared_ptr<drivers::StreamImpl> data_;
};

/// A typed view of device memory. The memory is freed after its last view and the work using it.
/// Without a stream, a call uses the device's default one.
class KJIT_API Buffer {
 public:
  DType dtype() const { return dtype_; }
  /// In elements.
  std::size_t size() const { return bytes_ / size_of(dtype_); }
  std::size_t bytes() const { return bytes_; }
  bool is_read_only() const { return read_only_; }
  /// The device address of the first element, for another library or a pointer inside a struct.
  /// Null for a `cl_mem`, which is what a device without shared virtual memory allocates.
  void* address() const { return address_; }
  /// That `cl_mem`, or null, and the view's distance in bytes from the start of its memory.
  void* cl_memory() const;
  std::size_t offset() const { return offset_; }
  Device device() const;
  /// Whether the views share a byte.
  bool overlaps(const Buffer& other) const;

  Buffer slice(std::size_t first, std::size_t count) const;
  Buffer reinterpret(DType dtype) const;
  /// A view that only `const` pointers accept.
  Buffer read_only() const;

  /// Copy `bytes` at the start of the view, after the stream's earlier work, and wait.
  void write(const void* host, std::size_t bytes, const std::optional<Stream>& stream = {}) const;
  void read(void* host, std::size_t bytes, const std::optional<Stream>& stream = {}) const;

  /// Asynchronous. `source` has the same size and device, and doesn't overlap.
  void copy_from(const Buffer& source, const std::optional<Stream>& stream = {}) const;
  /// Asynchronous. Sets every byte to zero.
  void clear(const std::optional<Stream>& stream = {}) const;

  template <class T>
  std::vector<T> to_vector() const {
    check_host_type(dtype_of<T>(), sizeof(T));
    std::vector<T> host(bytes_ / sizeof(T));
    read(host.data(), bytes_);
    return host;
  }

 private:
  friend struct Access;
  KJIT_HIDDEN Buffer(std::shared_ptr<drivers::Allocation> allocation, DType dtype);
  void check_host_type(std::optional<DType> dtype, std::size_t size) const;

  std::shared_ptr<drivers::Allocation> data_;
  void* address_;
  std::size_t offset_ = 0;
  std::size_t bytes_;
  DType dtype_;
  bool read_only_ = false;
};

struct DeviceInfo {
  std::string id{};  ///< What `Device::open` takes: `cuda0`, `hip1`, `opencl0:0`.
  std::string name{};
  Backend backend = Backend::opencl;
  std::string architecture{};  ///< A target's name.
  std::string driver{};
  bool is_cpu = false;
  std::uint64_t memory_bytes = 0;
  std::uint32_t compute_units = 0;
  std::uint32_t warp_size = 32;
  std::uint32_t max_threads = 0;  ///< In a block.
  std::array<std::uint32_t, 3> max_block{};
  std::array<std::uint32_t, 3> max_grid{};
  std::uint32_t max_shared_bytes = 0;  ///< In a block.
  std::uint32_t vector_bytes = 16;     ///< The width of a CPU's vector registers.
  bool reaches_host_memory = false;    ///< Kernels can use any address of the process.
};

class KJIT_API Device {
 public:
  /// `cuda`, `cuda0`, `cuda:0`, `0` (CUDA), `hip0`, `opencl0:0`, `cpu` (the first OpenCL CPU
  /// device) or `auto` (`KJIT_DEVICE`, or else the first GPU, or else the CPU).
  /// An unknown one is an error that lists those present.
  static Device open(std::string_view name = "auto");

  /// Every device of every driver that works. `faults` receives why the others don't.
  static std::vector<DeviceInfo> list(std::vector<std::string>* faults = nullptr);

  /// Works in the host's `CUcontext`, or in its `cl_context` on its `cl_device_id`, which may be
  /// left out if the context has only one. A `CUcontext` must outlive the buffers, streams and
  /// events made in it. CUDA's primary contexts and HIP need no adopting: `open` shares them.
  static Device adopt(Backend backend, void* context, void* device = nullptr);

  const DeviceInfo& info() const;
  Target target() const;
  /// The `CUcontext` or `cl_context`. Null on HIP.
  void* native() const;

  /// `count` uninitialized elements.
  Buffer allocate(DType dtype, std::size_t count) const;

  template <class T>
  Buffer upload(const std::vector<T>& host) const {
    static_assert(dtype_of<T>().has_value(), "for other types, use allocate and write");
    Buffer buffer = allocate(*dtype_of<T>(), host.size());
    buffer.write(host.data(), buffer.bytes());
    return buffer;
  }

  /// `count` elements of the host's memory, at an address that the device can reach. After the
  /// last view, `owner` is kept until the work on kjit's streams has ended, and kjit's work on the
  /// host's. Without one nothing waits, and the host must keep the memory for that long.
  Buffer adopt_memory(void* address, DType dtype, std::size_t count,
                      std::shared_ptr<void> owner = nullptr) const;
  /// All of a `cl_mem` of this device's context, which is retained.
  Buffer adopt_cl_memory(void* memory, DType dtype) const;

  Stream default_stream() const;
  Stream create_stream() const;
  /// The host's `CUstream` or `hipStream_t`, which it must keep while it is used here, or its
  /// in-order `cl_command_queue`, which is retained. Null means the default stream.
  Stream adopt_stream(void* native) const;
  /// Waits for every stream, and throws if a kernel failed.
  void synchronize() const;

  friend bool operator==(const Device& a, const Device& b) { return a.data_ == b.data_; }
  friend bool operator!=(const Device& a, const Device& b) { return !(a == b); }

 private:
  friend struct Access;
  explicit Device(std::shared_ptr<drivers::Context> context) : data_(std::move(context)) {}
  std::shared_ptr<drivers::Context> data_;
};

namespace detail {

/// The GPU whose own memory has this address. Nothing for memory that any may reach, such as
/// managed or pinned memory. It opens no context. Throws DeviceError if there is no driver.
std::optional<int> cuda_ordinal_holding(const void* address);

struct GraphLife {
  /// Set once the graph, its copies and their launches have all ended. HIP never tells.
  std::atomic<bool> is_destroyed{false};
};
using GraphRef = std::shared_ptr<const GraphLife>;

/// The graph that the stream's work is going into, or null.
GraphRef graph_of(const Stream& stream);

}  // namespace detail
}  // namespace kjit
