#include "producers/verbatim/recipe.h"

#include <algorithm>

#include "core/architecture.h"
#include "os/files.h"
#include "producers/verbatim/arguments.h"
#include "producers/verbatim/pinned_paths.h"

namespace kjit::verbatim {
namespace {

/// The first kernel's name, as far as a glance at the source shows it. It only labels the entry.
std::string first_kernel(std::string_view source) {
  for (const std::string_view mark : {"__global__ ", "kernel ", ".entry "}) {
    std::size_t at = source.find(mark);
    for (int tries = 0; at != source.npos && tries < 3; ++tries) {
      const std::size_t open = source.find('(', at + 1);
      if (open == source.npos) break;
      const std::string_view before = trim(source.substr(at, open - at));
      const std::string_view name = before.substr(before.find_last_of(" \t\n)") + 1);
      if (is_identifier(name) && !name.starts_with("__")) return std::string(name.substr(0, 200));
      at = open;
    }
  }
  return "";
}

/// The first architecture, for the filters of `kcache`. All of them are among the options.
std::string target_of(const Call& call) {
  if (call.tool == ToolKind::opencl) return device_build_target().str();
  std::vector<std::string> names = architectures_in(call.arguments);
  std::ranges::stable_partition(names,
                                [](const std::string& name) { return name.starts_with("sm_"); });
  try {
    if (!names.empty()) return Target::parse(names[0]).str();
  } catch (const InvalidArgument&) {
    // The compiler may know one that kjit doesn't.
  }
  return any_target().str();
}

}  // namespace

std::string Setting::str() const { return concat(placeholder(label), '=', value); }

std::optional<Setting> Setting::parse(std::string_view text) {
  constexpr std::string_view start = "{kjit:";
  const std::size_t end = text.find('}');
  if (!text.starts_with(start) || end == text.npos || !text.substr(end).starts_with("}=")) {
    return std::nullopt;
  }
  return Setting{std::string(text.substr(start.size(), end - start.size())),
                 std::string(text.substr(end + 2))};
}

actions::Inputs recipe_of(const Call& call, const PathMap& map) {
  const frontends::Job& job = call.job;
  Recipe recipe{.kind = ActionKind::verbatim,
                .language = job.language,
                .file = std::string(name_of(call.tool)),
                .entry = first_kernel(job.source),
                .names = job.kernels,
                .source = hash(job.source)};
  for (const Argument& argument : call.arguments) recipe.options.push_back(map.portable(argument));

  const auto set = [&](std::string_view label, std::string value) {
    recipe.options.push_back(Setting{std::string(label), std::move(value)}.str());
  };
  set(labels::source, map.portable_source());
  for (const auto& [label, value] : pinned_by_call(call, map)) set(label, value);
  for (const std::string& variable : call.variables) set(labels::variable, variable);
  if (job.task == frontends::Task::add_input) set(labels::input_only, "");
  if (call.tool == ToolKind::nvcc || call.tool == ToolKind::hipcc) {
    const std::string name = os::file_name(job.name);
    set(labels::extension, name.substr(std::min(name.rfind('.'), name.size())));
  }

  for (const auto& [name, text] : job.headers) {
    if (!is_command(call.tool)) {
      const bool is_input = call.tool == ToolKind::nvjitlink;
      recipe.headers.emplace_back(is_input ? name.substr(0, name.find(' ')) : name, hash(text));
    } else if (text.find_first_of("\"'\\#") != text.npos) {
      // Its words are among the options, but the tool may split such a text in another way.
      set(labels::option_file, hash(map.without_paths(text)).str());
    }
  }
  return {std::move(recipe), target_of(call)};
}

Blobs texts_of(const Call& call) {
  Blobs texts;
  add_blob(texts, make_bytes(call.job.source));
  for (const auto& [name, text] : call.job.headers) {
    if (!is_command(call.tool)) add_blob(texts, make_bytes(text));
  }
  return texts;
}

}  // namespace kjit::verbatim
