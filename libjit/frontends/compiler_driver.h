// Finds nvcc and hipcc, for the templates that ask for them.
#pragma once

#include <optional>

#include "frontends/toolchain.h"

namespace kjit::frontends {

/// The one that these options ask for on this back end.
std::optional<Compiler> requested_driver(const std::vector<std::string>& options, Backend backend);

/// `nvcc` or `hipcc`.
std::string driver_name(Compiler driver);
/// On `PATH`, or else beside a run-time compiler. Empty if it is not installed.
std::string find_driver(Compiler driver);

/// Its identity covers the program and the compiler that it finds on `PATH`. Those that it really
/// starts are conditions of each entry.
Toolchain driver_toolchain(Compiler driver, const std::string& program, const HashFile& hash_file);

}  // namespace kjit::frontends
