#pragma once

#include <kjit/kernel.h>

#include "bindings.h"

namespace kjit::python {

/// A Template, and the file that it was read from, if any.
struct Source {
  Template code;
  std::string path;
};

/// A Kernel, and what makes it again in another process.
struct Launchable {
  /// An unpickled one is loaded at its first use, so that an error reaches the task that uses it.
  const Kernel& kernel();

  Source source;
  Specialization specialization;
  std::string device;
  std::optional<Kernel> loaded{};
  std::optional<Runtime> runtime{};
};

/// Takes template arguments, and a dict of defines or None.
Specialization specialization_from(nb::handle arguments, nb::handle defines);

}  // namespace kjit::python
