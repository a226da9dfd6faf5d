// A template's files in a real folder, for a compiler that is another process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// In the current folder, this stands for the mount. No real path of the user's reaches the
/// compiler, so none reaches a binary, or the shell that nvcc starts its helpers with.
inline constexpr std::string_view stage = "kjit-files/";

/// Fills that folder anew, with a link for each of the user's roots, and gives the unit's path.
std::string stage_files(const Job& job);

/// The root and path of a file that the compiler named. Nothing for one that is in the job itself.
/// The system's and the compiler's own files are in the `toolchain` root, which starts at `/`.
std::optional<std::pair<Root, std::string>> locate_staged(const Job& job, std::string_view path);

}  // namespace kjit::frontends
