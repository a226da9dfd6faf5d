#pragma once

#include <mutex>
#include <vector>

#include "drivers/driver.h"
#include "vendor/opencl.h"

namespace kjit::drivers::opencl {

/// Shared virtual memory where the device has it, since only that allows any offset, and pointers
/// inside structs. Otherwise a `cl_mem`.
class ClAllocation final : public Allocation {
 public:
  ClAllocation(class ClContext& context, std::size_t size);
  ~ClAllocation() override;
  void* address() const override { return address_; }
  cl_mem memory() const { return memory_.get(); }

  static cl_mem memory_of(Location at) {
    return static_cast<const ClAllocation*>(at.allocation)->memory();
  }

 private:
  ClContext& cl_;
  void* address_ = nullptr;
  vendor::Owned<cl_mem> memory_;
};

class ClContext final : public Context {
 public:
  ClContext(DeviceInfo info, cl_device_id id);

  std::shared_ptr<Allocation> allocate(std::size_t bytes) override;
  const std::shared_ptr<Queue>& default_queue() override { return default_queue_; }
  std::shared_ptr<Queue> create_queue() override;
  void synchronize() override;
  const DeviceCompiler* device_compiler() const override { return &compiler_; }
  std::shared_ptr<Program> load(const Binary& binary, std::string_view device_code) override;

  /// Waits for every queue, and ignores failures.
  void finish_all() noexcept;
  void add_queue(cl_command_queue queue);
  void remove_queue(cl_command_queue queue);

  /// The word that a kernel sets when an `assert` fails, since a trap would end the host.
  const Allocation& status();
  /// Call after waiting for `queue`. Throws DeviceError, once, if a kernel has set it.
  void check_status(cl_command_queue queue);

  /// Throws DeviceError where going on would abort the process.
  void check_signals() const;

  const cl_device_id device;
  const vendor::Owned<cl_context> handle;
  const bool has_svm;

 private:
  DeviceCompiler compiler_;
  bool aborts_without_sigchld_;
  std::mutex queues_mutex_;
  std::vector<cl_command_queue> queues_;
  std::once_flag status_made_;
  std::shared_ptr<Allocation> status_;
  std::atomic<bool> has_status_{false};
  std::shared_ptr<Queue> default_queue_;
};

std::shared_ptr<Queue> make_queue(ClContext& context);

/// Blocking copies.
void read_memory(cl_command_queue queue, void* to, Location from, std::size_t bytes);
void write_memory(cl_command_queue queue, Location to, const void* from, std::size_t bytes);

}  // namespace kjit::drivers::opencl
