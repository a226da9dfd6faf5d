// One OpenCL device: its context, its memory and its queues.
#pragma once

#include <mutex>
#include <vector>

#include "drivers/driver.h"
#include "vendor/opencl.h"

namespace kjit::drivers::opencl {

/// An address that `owner` keeps alive, if there is one, or else a `cl_mem`.
class ClAllocation final : public Allocation {
 public:
  ClAllocation(Context& context, void* address, std::size_t size, std::shared_ptr<void> owner)
      : Allocation(context, size), address_(address), owner_(std::move(owner)) {}
  ClAllocation(Context& context, cl_mem memory, std::size_t size)
      : Allocation(context, size), memory_(memory) {}
  ~ClAllocation() override;
  void* address() const override { return address_; }
  void* cl_memory() const override { return memory_.get(); }

  bool is_from_driver = false;  ///< Known to have come from `clSVMAlloc`.

 private:
  void* address_ = nullptr;
  std::shared_ptr<void> owner_;
  vendor::Owned<cl_mem> memory_;
};

/// One of these is null.
inline cl_mem memory_of(Location at) { return static_cast<cl_mem>(at.allocation->cl_memory()); }
inline void* address_of(Location at) {
  void* const start = at.allocation->address();
  return start != nullptr ? static_cast<char*>(start) + at.offset : nullptr;
}

bool supports_svm(cl_device_id device);
bool is_pocl(cl_device_id device);
DeviceCompiler compiler_of(cl_device_id device);

class ClContext final : public Context {
 public:
  ClContext(DeviceInfo info, cl_device_id id, vendor::Owned<cl_context> context);

  /// Shared virtual memory where the device has it, since only that allows any offset, and
  /// pointers inside structs.
  std::shared_ptr<Allocation> allocate(std::size_t bytes) override;
  const std::shared_ptr<StreamImpl>& default_stream() override { return default_stream_; }
  std::shared_ptr<StreamImpl> create_stream() override;
  void synchronize() override;
  std::shared_ptr<StreamImpl> adopt_stream(void* native) override;
  std::shared_ptr<Allocation> adopt(void* address, std::size_t bytes,
                                    std::shared_ptr<void> owner) override;
  std::shared_ptr<Allocation> adopt_cl_memory(void* memory) override;
  const DeviceCompiler* device_compiler() const override { return &compiler_; }
  std::shared_ptr<ModuleImpl> load(const Binary& binary, std::string_view device_code) override;

  /// Waits for every queue, and ignores failures.
  void finish_all() noexcept;
  void add_stream(cl_command_queue queue);
  void remove_stream(cl_command_queue queue);

  /// The word that a kernel sets when an `assert` fails, since a trap would end the host.
  const Allocation& status();
  /// Call after waiting for `queue`. Throws DeviceError, once, if a kernel has set it.
  void check_status(cl_command_queue queue);

  /// Throws DeviceError where going on would abort the process.
  void check_signals() const;

  /// How much of the stack of a thread of PoCL's CPU device a block's private arrays may take.
  std::size_t max_private_bytes();

  const cl_device_id device;
  const vendor::Owned<cl_context> handle;
  const bool has_svm;
  const bool is_pocl;

 private:
  DeviceCompiler compiler_;
  std::mutex streams_mutex_;
  std::vector<cl_command_queue> streams_;
  std::once_flag stack_measured_;
  std::size_t stack_bytes_ = 0;
  std::once_flag status_made_;
  std::shared_ptr<Allocation> status_;
  std::atomic<bool> has_status_{false};
  std::shared_ptr<StreamImpl> default_stream_;
};

/// Blocking copies.
void read_memory(cl_command_queue queue, void* to, Location from, std::size_t bytes);
void write_memory(cl_command_queue queue, Location to, const void* from, std::size_t bytes);

}  // namespace kjit::drivers::opencl
