// One call of a vendor's compiler, exactly as given, and all that the compiler gives back.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/codec.h"

namespace kjit::frontends {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

struct Invocation {
  std::string name{};
  std::string source{};
  NamedTexts headers{};
  std::vector<std::string> options{};
  std::vector<std::string> name_expressions{};
};

struct Compilation {
  int status = 0;           ///< The library's own code, which is 0 for success.
  std::string status_text;  ///< The library's name for a failure.
  std::string log;
  /// Those that the compiler made: by their `Format`'s name, or as verbatim_outputs.h names them.
  NamedTexts outputs;
  std::vector<std::string> lowered_names;  ///< One for each name expression.

  /// Moves one of the outputs out. Empty if there is none of this name.
  std::string take(std::string_view name) {
    const auto found = std::ranges::find(outputs, name, &NamedTexts::value_type::first);
    return found != outputs.end() ? std::exchange(found->second, {}) : "";
  }
};

void fields(auto& io, Is<Compilation> auto& c) {
  io(c.status, c.status_text, c.log, c.outputs, c.lowered_names);
}

}  // namespace kjit::frontends
