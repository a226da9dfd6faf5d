// The user's options, as each compiler should get them.
#pragma once

#include <string>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::frontends {

inline constexpr std::string_view pre_include_option = "--pre-include=";

/// The job's options, less those that kjit itself carries out.
std::vector<std::string> compiler_options(const Job& job);
/// The same for clang, which spells some of NVRTC's options differently.
std::vector<std::string> clang_options(const Job& job);

/// Whether one of those options may have the compiler include a file before the source.
bool includes_by_option(const Job& job);
/// The absolute paths in those options, or at least how each starts.
std::vector<std::string> paths_in_options(const Job& job);

}  // namespace kjit::frontends
