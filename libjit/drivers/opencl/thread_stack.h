// PoCL runs a block on one of its threads, with the private arrays of the whole block on that
// thread's stack.
#pragma once

#include <cstddef>

#include "vendor/opencl.h"

namespace kjit::drivers::opencl {

/// Threads that start while it lives get a stack of at least 64 MiB, which costs memory only as
/// it is used. It does nothing where address space is limited.
class LargeThreadStacks {
 public:
  LargeThreadStacks();
  ~LargeThreadStacks();
  LargeThreadStacks(const LargeThreadStacks&) = delete;
  LargeThreadStacks& operator=(const LargeThreadStacks&) = delete;

 private:
  std::size_t before_;
};

/// The size of the stack of a thread that runs a CPU device's work. It is measured, since the host
/// may have started the driver itself.
std::size_t device_stack_bytes(cl_context context, cl_device_id device);

}  // namespace kjit::drivers::opencl
