// How a call is written as a recipe, and so what its key covers. docs/format.md describes it.
#pragma once

#include <optional>

#include "actions/action.h"
#include "producers/verbatim/path_map.h"

namespace kjit::verbatim {

/// Something that a key or an entry depends on, other than an option or a file.
struct Setting {
  std::string label;
  std::string value;

  /// `{kjit:LABEL}=VALUE`, as it stands among a recipe's options, or as a condition's path.
  std::string str() const;
  static std::optional<Setting> parse(std::string_view text);
};

namespace labels {
inline constexpr std::string_view source = "source";
inline constexpr std::string_view extension = "extension";
inline constexpr std::string_view variable = "variable";
inline constexpr std::string_view option_file = "option file";
/// The variables that choose the language of a command's messages.
inline constexpr std::string_view language = "language";
/// Marks the check of one input of a link.
inline constexpr std::string_view input_only = "input only";
}  // namespace labels

/// Without the texts, which a hit doesn't need.
actions::Inputs recipe_of(const Call& call, const PathMap& map);
Blobs texts_of(const Call& call);

}  // namespace kjit::verbatim
