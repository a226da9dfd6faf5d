// Reads what NVRTC, nvcc and clang say about a source that they reject.
#pragma once

#include <string_view>
#include <vector>

namespace kjit::formats {

/// The first line of each error.
std::vector<std::string_view> errors_in(std::string_view log);

/// The header that could not be found, as it was included. Empty if there is none.
std::string_view missing_header(std::string_view log);

/// The identifiers that errors say were never declared, or not for those arguments or in that
/// scope.
std::vector<std::string_view> undeclared_names(std::string_view log);

}  // namespace kjit::formats
