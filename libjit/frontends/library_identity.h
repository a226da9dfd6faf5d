// Identifies the exact build of an installed library.
#pragma once

#include <string>
#include <vector>

#include "base/hash.h"
#include "frontends/toolchain.h"

namespace kjit::frontends {

/// Adds a library's exact build to `identity`, with the compiler libraries that it needs.
void add_build(Hasher& identity, const std::string& library, const HashFile& hash_file);

/// Adds only the compiler libraries that a program or library needs.
void add_needed_builds(Hasher& identity, const std::string& path, const HashFile& hash_file);

/// Such as `clang 15`, for a program that is linked against it.
std::string needed_clang(const std::string& path);

}  // namespace kjit::frontends
