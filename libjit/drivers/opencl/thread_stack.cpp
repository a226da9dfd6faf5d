#include "drivers/opencl/thread_stack.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

namespace kjit::drivers::opencl {
namespace {

using namespace vendor;

std::size_t stack_size_of(const auto& get_attributes) {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  if (get_attributes(&attributes) != 0) return 0;
  ::pthread_attr_getstacksize(&attributes, &bytes);
  ::pthread_attr_destroy(&attributes);
  return bytes;
}

void set_default_stack_size(std::size_t bytes) {
  pthread_attr_t attributes;
  if (::pthread_getattr_default_np(&attributes) != 0) return;
  ::pthread_attr_setstacksize(&attributes, bytes);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
}

bool is_unlimited(int resource) {
  rlimit limit{};
  return ::getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/// A native kernel, whose argument is the address of its result.
void CL_CALLBACK measure_own_stack(void* argument) {
  **static_cast<std::size_t**>(argument) = stack_size_of([](pthread_attr_t* attributes) {
    return ::pthread_getattr_np(::pthread_self(), attributes);
  });
}

}  // namespace

LargeThreadStacks::LargeThreadStacks() : before_(stack_size_of(::pthread_getattr_default_np)) {
  if (is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA)) {
    set_default_stack_size(std::max(before_, std::size_t{64} << 20));
  }
}

LargeThreadStacks::~LargeThreadStacks() { set_default_stack_size(before_); }

std::size_t device_stack_bytes(cl_context context, cl_device_id device) {
  const Owned<cl_command_queue> queue(KJIT_CL_CREATE(clCreateCommandQueue, context, device, 0));
  std::size_t bytes = 0;
  std::size_t* result = &bytes;
  KJIT_CL(clEnqueueNativeKernel, queue.get(), measure_own_stack, static_cast<void*>(&result),
          sizeof result, 0, nullptr, nullptr, 0, nullptr, nullptr);
  KJIT_CL(clFinish, queue.get());
  return bytes;
}

}  // namespace kjit::drivers::opencl
