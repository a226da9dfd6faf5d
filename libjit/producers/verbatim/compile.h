// The producer for other programs' compiles: exactly their source and options, on their own tool.
#pragma once

#include "actions/recipe_action.h"
#include "producers/services.h"
#include "producers/verbatim/path_map.h"
#include "producers/verbatim/tools.h"

namespace kjit::verbatim {

/// The output in which an entry keeps the paths of the call that made it.
inline constexpr std::string_view paths_output = "paths";

struct Outcome {
  Answer answer;
  bool was_compiled = false;
  std::chrono::microseconds time{};  ///< What the compile took, now or when it was stored.
  /// If set, a command ran, and this is why it was not cached. It completes "it ...".
  std::string objection{};
};

/// Finds the call's answer, or has it compiled once. A failed compile is an answer too, and is not
/// stored. Throws Uncacheable, CompileForbidden, CompilerFailure, or another Error for a fault of
/// kjit's.
Outcome compile(producers::Services& services, Tools& tools, Call call, const ToolchainPtr& tool);

}  // namespace kjit::verbatim
