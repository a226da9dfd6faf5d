// An OpenCL driver's compiler, called with exactly what it is given.
#pragma once

#include "frontends/protocol.h"
#include "vendor/opencl.h"

namespace kjit::frontends {

class OpenClCompiler {
 public:
  explicit OpenClCompiler(const Setup& setup);

  /// The options are joined with spaces. The outputs are the device's binary,
  /// the log, and what the driver says of each kernel's arguments, which a binary may not keep.
  Compilation compile_verbatim(const Invocation& call) const;

 private:
  cl_device_id device_;
  vendor::Owned<cl_context> context_;
};

}  // namespace kjit::frontends
