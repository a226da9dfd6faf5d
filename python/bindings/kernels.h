#pragma once

// What Python's Kernel and Module hold.

#include <kjit/kernel.h>

#include "templates.h"

namespace kjit::python {

/// What makes a kernel again in another process.
struct KernelRecipe {
  Source source;
  Specialization specialization;
  std::optional<Target> target{};
};

struct Launchable {
  /// An unpickled one is loaded at its first use, so that an error reaches the task that uses it.
  const Kernel& kernel();

  std::optional<KernelRecipe> recipe;  ///< A module's kernel has none.
  std::string device;
  std::optional<Kernel> loaded{};
  std::optional<Runtime> runtime{};
};

struct LoadedModule {
  Module module;
  Runtime runtime;
};

}  // namespace kjit::python
