// The insides of a Module and a Kernel.
#pragma once

#include <kjit/kernel.h>

#include <memory>

#include "core/access.h"
#include "drivers/argument_checker.h"
#include "drivers/driver.h"

namespace kjit {

struct Module::Data {
  Binary binary;
  Device device;
  std::shared_ptr<drivers::ModuleImpl> impl;
};

using ModuleData = DataOf<Module>;

struct Kernel::Data {
  ModuleData module;
  const KernelInfo& info;
  drivers::Context& context;
  std::unique_ptr<drivers::Function> function;
  ArgumentChecker checker;
};

/// Throws InvalidArgument, listing the kernels, unless there is exactly one.
Kernel only_kernel_of(const Module& module);

}  // namespace kjit
