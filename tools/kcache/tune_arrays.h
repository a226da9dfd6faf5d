// Fills the arrays that `kcache tune` runs a kernel on.
#pragma once

#include <kjit/device.h>

#include <string>

#include "tune_manifest.h"

namespace kcache {

/// The same `seed` gives the same values. Random floats are from 0.5 to 2, of either sign, and
/// random integers from 0 to 99.
void fill(const kjit::Buffer& buffer, TuneTable::Array::Fill how, unsigned seed);

/// From a file that holds just the elements. Throws kjit::InvalidArgument if it has another size.
/// Returns a line of text that stands for the contents.
std::string fill(const kjit::Buffer& buffer, const std::string& path);

}  // namespace kcache
