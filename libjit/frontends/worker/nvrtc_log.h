// Takes NVRTC's log apart. Its diagnostics are separated by empty lines.
#pragma once

#include <string>
#include <string_view>

namespace kjit::frontends {

/// Less the remark that follows a compile's first warning.
std::string without_remark(std::string_view log);

/// The diagnostics that any instantiation of the kernel would draw. A compile with none can't tell,
/// since NVRTC parses a template's body only when it first instantiates it.
std::string common_diagnostics(std::string_view log);

}  // namespace kjit::frontends
