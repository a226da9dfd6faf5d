// Another program's call of a compiler, and the answer that it gets.
#pragma once

#include <kjit/error.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::verbatim {

enum class ToolKind { nvrtc, hiprtc, nvjitlink, opencl, nvcc, ptxas, hipcc };

/// They are stored in recipes, and shown in reports.
inline constexpr std::array<std::string_view, 7> tool_names{
    "nvrtc", "hiprtc", "nvjitlink", "opencl", "nvcc", "ptxas", "hipcc"};

constexpr std::string_view name_of(ToolKind tool) {
  return tool_names.at(static_cast<std::size_t>(tool));
}
std::optional<ToolKind> tool_named(std::string_view name);
constexpr bool is_command(ToolKind tool) { return tool >= ToolKind::nvcc; }

/// The call must go to the real tool. The message completes "it ...", and is the same for all calls
/// with that cause, so that they can be counted.
class Uncacheable : public Error {
 public:
  using Error::Error;
};

/// One word of a command line or of a library's options.
struct Argument {
  enum class Role {
    word,   ///< An option that kjit passes on unread, or a word that follows none.
    value,  ///< That of an option which doesn't concern kjit.
    folder,
    header,
    source,
    output,
    output_folder,
    dependency_file,
    dependency_target,
    architecture,
    option_file,
    language,
    host_compiler,
  };

  Role role;
  std::string option;  ///< What precedes the value in the same word.
  std::string value;
};

struct Call {
  ToolKind tool;
  /// Of its roots, only the source's is set, to the program's current folder.
  frontends::Job job;
  /// The options, with those that come from files and variables.
  std::vector<Argument> arguments{};
  /// The variables that shape a command's output, as NAME=VALUE.
  std::vector<std::string> variables{};
};

struct Answer {
  int status = 0;  ///< The tool's own code, which is 0 for success.
  std::map<std::string, std::string, std::less<>> outputs{};

  /// Null if there is none of this name.
  const std::string* find(std::string_view name) const {
    const auto found = outputs.find(name);
    return found != outputs.end() ? &found->second : nullptr;
  }
};

/// A call of a library from `folder`. Throws Uncacheable.
Call library_call(ToolKind tool, frontends::Invocation invocation, std::string folder);

/// Throws Uncacheable if the text would make each compile's output differ.
void require_timeless(std::string_view text);

}  // namespace kjit::verbatim
