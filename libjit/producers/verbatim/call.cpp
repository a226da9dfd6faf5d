#include "producers/verbatim/call.h"

#include "base/limits.h"
#include "base/text.h"
#include "producers/verbatim/arguments.h"

namespace kjit::verbatim {

std::optional<ToolKind> tool_named(std::string_view name) {
  const auto found = std::ranges::find(tool_names, name);
  if (found == tool_names.end()) return std::nullopt;
  return static_cast<ToolKind>(found - tool_names.begin());
}

Call library_call(ToolKind tool, frontends::Invocation invocation, std::string folder) {
  if (invocation.source.size() > limits::source_bytes)
    throw Uncacheable("has a source past 64 MiB");
  require_timeless(invocation.source);
  for (const auto& [name, text] : invocation.headers) {
    if (tool != ToolKind::nvjitlink) require_timeless(text);
  }
  std::vector<Argument> arguments = read_arguments(tool, invocation.options);
  return {tool,
          {.task = frontends::Task::verbatim,
           .language = tool == ToolKind::opencl ? Language::opencl : Language::cuda,
           .name = std::move(invocation.name),
           .source = std::move(invocation.source),
           .headers = std::move(invocation.headers),
           .roots = {.source_dir = std::move(folder)},
           .options = std::move(invocation.options),
           .kernels = std::move(invocation.name_expressions)},
          std::move(arguments)};
}

void require_timeless(std::string_view text) {
  for (const char* macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
    if (contains(text, macro)) throw Uncacheable(concat("uses ", macro));
  }
}

}  // namespace kjit::verbatim
