// The description of a piece of cached work, and the key that follows from it.
#pragma once

#include <kjit/key.h>
#include <kjit/template.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/codec.h"

namespace kjit {

/// The numbers are stored, and are part of keys, so a new kind goes last.
enum class ActionKind {
  compile,
  link,
  device_from_source,
  device_from_spirv,
  device_from_spir,
  tuning,
  generation,
  spir_conversion,
  verbatim,
  bytes,
  replaceable_bytes,
};

/// Whether a later result for a key supersedes an earlier one, as the kind's policy also says.
constexpr bool is_replaceable(ActionKind kind) {
  return kind == ActionKind::tuning || kind == ActionKind::replaceable_bytes;
}

/// What an action was asked to make, with its texts by their hashes. A kind of action leaves empty
/// the fields that it has no use for.
struct Recipe {
  ActionKind kind{};
  Language language{};
  std::string file{};
  std::string entry{};
  std::vector<std::string> names{};
  /// With dtypes by their own names, unless the source may give an alias another meaning.
  std::string specialization{};
  std::vector<std::string> options{};
  bool standard_headers = true;
  bool debug = false;
  Digest source{};
  std::vector<std::pair<std::string, Digest>> headers{};
  std::uint32_t include_dirs = 0;  ///< How many. With one more, a header could be shadowed.

  /// The entry or the names, as a cache lists it.
  std::string label() const;
};

void fields(auto& io, Is<Recipe> auto& r) {
  io(r.kind, r.language, r.file, r.entry, r.names, r.specialization, r.options, r.standard_headers,
     r.debug, r.source, r.headers, r.include_dirs);
}

Key key_of(const Recipe& recipe, std::string_view target);

/// The same in two steps, since all the specializations of a template share the first.
Digest content_of(const Recipe& recipe);
Key key_of(Digest content, std::string_view specialization, std::string_view target);

}  // namespace kjit
