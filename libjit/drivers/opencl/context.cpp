#include "drivers/opencl/context.h"

#include <algorithm>

#include "base/text.h"
#include "drivers/opencl/thread_stack.h"
#include "os/memory.h"
#include "os/process.h"

namespace kjit::drivers::opencl {

using namespace vendor;

ClAllocation::~ClAllocation() {
  if (context().is_inherited()) os::abandon(memory_.release());
}

ClContext::ClContext(DeviceInfo info, cl_device_id id, Owned<cl_context> context)
    : Context(std::move(info), {context.get()}),
      device(id),
      handle(std::move(context)),
      has_svm(supports_svm(id)),
      is_pocl(opencl::is_pocl(id)),
      compiler_(compiler_of(id)) {
  check_signals();
  default_stream_ = create_stream();
}

void ClContext::check_signals() const {
  if (is_pocl && os::ignores_child_signals()) {
    throw DeviceError(
        "PoCL aborts the process when SIGCHLD is ignored; call signal(SIGCHLD, SIG_DFL) first");
  }
}

std::size_t ClContext::max_private_bytes() {
  std::call_once(stack_measured_, [&] { stack_bytes_ = device_stack_bytes(handle.get(), device); });
  return stack_bytes_ / 4 * 3;  // The rest is for the values that live across a barrier.
}

std::shared_ptr<Allocation> ClContext::allocate(std::size_t bytes) {
  if (bytes == 0) return std::make_shared<ClAllocation>(*this, nullptr, 0, nullptr);
  if (!has_svm) {
    return std::make_shared<ClAllocation>(
        *this, KJIT_CL_CREATE(clCreateBuffer, handle.get(), CL_MEM_READ_WRITE, bytes, nullptr),
        bytes);
  }
  void* const address = vendor::opencl().clSVMAlloc(handle.get(), CL_MEM_READ_WRITE, bytes, 0);
  if (address == nullptr) {
    throw OutOfMemory(concat("clSVMAlloc failed for ", bytes, " bytes: ", info().id,
                             " is out of memory, or allows no buffer this large"));
  }
  if (info().is_cpu) os::prefer_huge_pages(address, bytes);
  // Unlike a `cl_mem`, this is freed at once, so it takes an owner's way.
  auto made = adopt(address, bytes, {address, [this](void* memory) {
                                       if (!is_inherited()) {
                                         vendor::opencl().clSVMFree(handle.get(), memory);
                                       }
                                     }});
  static_cast<ClAllocation&>(*made).is_from_driver = true;
  return made;
}

std::shared_ptr<Allocation> ClContext::adopt(void* address, std::size_t bytes,
                                             std::shared_ptr<void> owner) {
  if (!has_svm) {
    throw InvalidArgument(concat("adopt_memory: ", info().id,
                                 " has no shared virtual memory; adopt a cl_mem instead"));
  }
  if (owner.use_count() != 0) {
    owner = {address, [this, kept = std::move(owner)](void*) { finish_all(); }};
  }
  return std::make_shared<ClAllocation>(*this, address, bytes, std::move(owner));
}

std::shared_ptr<Allocation> ClContext::adopt_cl_memory(void* memory) {
  auto* const buffer = static_cast<cl_mem>(memory);
  const auto query = vendor::opencl().clGetMemObjectInfo;
  if (buffer == nullptr || object_value<cl_context>(query, buffer, CL_MEM_CONTEXT) != native() ||
      object_value<cl_mem_object_type>(query, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    throw InvalidArgument("adopt_cl_memory: this is no buffer of the device's context");
  }
  const auto bytes = object_value<std::size_t>(query, buffer, CL_MEM_SIZE);
  KJIT_CL(clRetainMemObject, buffer);
  return std::make_shared<ClAllocation>(*this, buffer, bytes);
}

void ClContext::add_stream(cl_command_queue queue) {
  const std::lock_guard lock(streams_mutex_);
  streams_.push_back(queue);
}

void ClContext::remove_stream(cl_command_queue queue) {
  const std::lock_guard lock(streams_mutex_);
  streams_.erase(std::ranges::find(streams_, queue));  // One adopted twice is listed twice.
}

void ClContext::finish_all() noexcept {
  if (is_inherited()) return;
  const std::lock_guard lock(streams_mutex_);
  for (cl_command_queue queue : streams_) vendor::opencl().clFinish(queue);
}

void ClContext::synchronize() {
  finish_all();
  default_stream_->synchronize();
}

const Allocation& ClContext::status() {
  std::call_once(status_made_, [&] {
    const cl_int zero = 0;
    status_ = allocate(sizeof zero);
    default_stream_->write({status_.get(), 0}, &zero, sizeof zero);
    has_status_ = true;
  });
  return *status_;
}

void ClContext::check_status(cl_command_queue queue) {
  if (!has_status_) return;
  cl_int failed = 0;
  read_memory(queue, &failed, {status_.get(), 0}, sizeof failed);
  if (std::exchange(failed, 0) == 0) return;
  write_memory(queue, {status_.get(), 0}, &failed, sizeof failed);
  throw DeviceError(concat("a kernel on ", info().id,
                           " failed an assert or trapped; an assert's message is on stdout"));
}

}  // namespace kjit::drivers::opencl
