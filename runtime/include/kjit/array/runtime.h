#pragma once

#include <kjit/device.h>
#include <kjit/export.h>

#include <cstdint>
#include <functional>
#include <memory>

namespace kjit {

class Engine;

namespace runtime {
class StreamScope;
struct Inside;
struct State;
}  // namespace runtime

/// How kernels share out their work. Either schedule runs on any device.
enum class Schedule { automatic, cpu, gpu };

struct RuntimeOptions {
  /// Null means `default_engine()`.
  std::shared_ptr<Engine> engine{};
  Schedule schedule = Schedule::automatic;
  /// The host's allocator, in place of the pool: set both or neither. `allocate` returns memory
  /// aligned to 16 bytes for work on the stream, or null if there is none. `release` gets the same
  /// stream, with the memory's last use queued on it.
  std::function<void*(std::size_t bytes, const Stream& stream)> allocate{};
  std::function<void(void* address, std::size_t bytes, const Stream& stream)> release{};
};

struct RuntimeStats {
  std::uint64_t launches = 0;
  std::uint64_t allocations = 0;  ///< Those that the pool could not serve.
  std::uint64_t bytes_in_use = 0;
  std::uint64_t bytes_idle = 0;
};

/// The engine of every runtime that was given none. It takes its settings from the environment.
KJIT_API std::shared_ptr<Engine> default_engine();

/// Where arrays live: a device, with an engine for their kernels and a pool for their memory.
/// Cheap to copy, and safe to share between threads.
class KJIT_API Runtime {
 public:
  /// The process's own runtime for a device, or for `auto` as it was at the first call.
  Runtime();
  Runtime(const Device& device);
  /// A new one, with its own pool.
  Runtime(const Device& device, const RuntimeOptions& options);

  const Device& device() const;
  Engine& engine() const;
  /// Where this thread's work goes: see `UseStream`.
  Stream stream() const;
  /// Waits for that stream. Unlike the stream's own call, it covers what a fusion has put off.
  void synchronize() const;

  /// Caps the pool's memory, in use and idle. Past it, making an array throws OutOfMemory.
  void limit_memory(std::uint64_t bytes) const;
  /// Waits for the device, and gives the pool's idle memory back to it.
  void release_idle_memory() const;
  RuntimeStats stats() const;

 private:
  friend struct runtime::Inside;
  explicit Runtime(std::shared_ptr<runtime::State> state) : data_(std::move(state)) {}
  std::shared_ptr<runtime::State> data_;
};

/// While it lives, this thread's array operations on the stream's device go to that stream, and not
/// to the default one. An operation waits for any other stream's earlier use of its arrays.
class KJIT_API UseStream {
 public:
  explicit UseStream(const Stream& stream);
  UseStream(const UseStream&) = delete;
  UseStream& operator=(const UseStream&) = delete;
  ~UseStream();

 private:
  std::shared_ptr<runtime::StreamScope> scope_;
};

/// While it lives, this thread's kernels have their extents and strides compiled in. Each new shape
/// then costs a compile.
class KJIT_API UseExactShapes {
 public:
  UseExactShapes();
  UseExactShapes(const UseExactShapes&) = delete;
  UseExactShapes& operator=(const UseExactShapes&) = delete;
  ~UseExactShapes();
};

}  // namespace kjit
