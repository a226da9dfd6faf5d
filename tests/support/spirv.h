#pragma once

#include <kjit/binary.h>

#include <string>

namespace test {

/// What `spirv-val` finds wrong, and any function that the module expects from elsewhere. Empty for
/// a sound module, and for other formats.
std::string spirv_faults(const kjit::Binary& binary);

/// What `spirv-dis` prints.
std::string spirv_listing(const kjit::Binary& binary);

}  // namespace test
