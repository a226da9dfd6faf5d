// Python's indexing of arrays.
#pragma once

#include "bindings.h"

namespace kjit::python {

/// `self[key]`: a view, or a copy for an array or a list of integers.
Array get_item(const Array& self, nb::handle key);
/// `self[key] = value`, through a view or a mask.
void set_item(const Array& self, nb::handle key, nb::handle value);

}  // namespace kjit::python
