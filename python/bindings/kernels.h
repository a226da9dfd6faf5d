// What Python's Kernel and Module hold.
#pragma once

#include <kjit/kernel.h>

#include <map>

#include "templates.h"

namespace kjit::python {

/// What makes a kernel again in another process.
struct KernelRecipe {
  Source source;
  Specialization specialization;
  std::optional<Target> target{};
};

/// The arrays that a module's variables have been handed out as, by name and dtype. The GIL guards
/// it.
using Variables = std::map<std::pair<std::string, DType>, Array>;

struct Launchable {
  /// An unpickled one is loaded at its first use, so that an error reaches the task that uses it.
  const Kernel& kernel();
  /// The same without waiting. False if it is not ready yet.
  bool try_to_load();

  std::optional<KernelRecipe> recipe;  ///< A module's kernel has none.
  std::string device;
  std::optional<Kernel> loaded{};
  std::optional<Runtime> runtime{};
  std::shared_ptr<const Variables> variables{};  ///< Its module's.
};

struct LoadedModule {
  Module module;
  Runtime runtime;
  std::shared_ptr<Variables> variables = std::make_shared<Variables>();
};

}  // namespace kjit::python
