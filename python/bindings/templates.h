// Makes templates and specializations from Python's arguments.
#pragma once

#include <kjit/specialization.h>
#include <kjit/template.h>

#include "bindings.h"

namespace kjit::python {

/// A Template, and the file that it was read from, if any.
struct Source {
  Template code;
  std::string path;
};

/// Takes template arguments, and a dict of defines or None.
Specialization specialization_from(nb::handle arguments, nb::handle defines);

}  // namespace kjit::python
