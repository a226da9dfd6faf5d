// What kjit knows of the options of NVIDIA's, AMD's and OpenCL's compilers. It needs to know few of
// them, because all are in the key, and a worker sees which files any other one reads or writes.
#pragma once

#include <span>

#include "producers/verbatim/call.h"

namespace kjit::verbatim {

/// One for each word. Throws Uncacheable for an option whose effect can't be repeated.
std::vector<Argument> read_arguments(ToolKind tool, std::span<const std::string> words);

/// Whether one of the arguments is one of these options, alone or in a list for another tool.
bool has_option(std::span<const Argument> arguments, std::span<const std::string_view> options);

/// Each that the arguments name, once and in order, as `sm_90`, `compute_90` or `gfx90a`.
std::vector<std::string> architectures_in(std::span<const Argument> arguments);

}  // namespace kjit::verbatim
