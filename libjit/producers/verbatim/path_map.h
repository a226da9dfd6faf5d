// The paths of one call, which its key leaves out so that it hits from any folder. Each has a
// label, and `{kjit:LABEL}` stands for it in a recipe.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "producers/verbatim/call.h"

namespace kjit::verbatim {

struct Path {
  std::string label;
  std::string value;
};

void fields(auto& io, Is<Path> auto& p) { io(p.label, p.value); }

namespace labels {
/// The source's name without its folder.
inline constexpr std::string_view name = "name";
inline constexpr std::string_view current_folder = "current folder";
/// The folder of an include root.
std::string folder(std::size_t index);
/// A command's output, or the name of a link's input.
std::string file(std::size_t index);
}  // namespace labels

std::string placeholder(std::string_view label);

/// Whether the text has the path in it, other than as the start of a longer name.
bool mentions(std::string_view text, std::string_view path);

class PathMap {
 public:
  explicit PathMap(const Call& call);

  /// The current folder, and the outermost of the absolute folders that the call names. A command's
  /// own installation comes first.
  const UserRoots& roots() const { return roots_; }
  const std::vector<Path>& paths() const { return paths_; }
  /// Null if there is none.
  const Path* find(std::string_view label) const;
  /// The folder that the source is in, or is relative to. Null if it is in the root folder.
  const Path* folder_of_source() const;

  std::string portable(const Argument& argument) const;
  std::string portable_source() const;
  /// With a placeholder for its folder, if that is one of the roots.
  std::string portable_path(std::string_view path) const;

  /// A log or a dependency file as it would be for this call, from that of a call with `others`.
  std::string relocate(std::string_view text, std::span<const Path> others) const;
  /// The text without any of the paths that `relocate` replaces.
  std::string without_paths(std::string_view text) const;

 private:
  std::string source_;
  UserRoots roots_;
  std::vector<Path> paths_;
  std::vector<std::string> files_;
};

}  // namespace kjit::verbatim
