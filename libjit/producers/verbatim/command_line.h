// Reads a command line of nvcc, ptxas or hipcc: what it compiles, and which files it writes.
#pragma once

#include <optional>

#include "producers/verbatim/call.h"

namespace kjit::verbatim {

struct CommandLine {
  ToolKind tool;
  std::string program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string folder;  ///< The current one.
};

/// Nothing if the command has no input, as with `--version`. Throws Uncacheable.
std::optional<Call> command_call(CommandLine line);

}  // namespace kjit::verbatim
