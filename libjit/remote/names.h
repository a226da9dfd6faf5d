// docs/format.md describes the remote format: a change to it needs a new version.
#pragma once

#include <kjit/key.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "cache/entry.h"
#include "remote/stores/object_leases.h"

namespace kjit::remote {

/// It is in every name, so releases with different formats never meet each other's objects.
inline constexpr std::string_view format_digits = "001";
static_assert(cache::format_version == 1, "entries travel in the cache's own encoding");

/// A name's last digit.
enum class Kind : char {
  entry_set = '1',  ///< The entries that one toolchain built for one key.
  index = '2',      ///< The toolchains that have built a key.
  blob = '3',       ///< Contents that are too large to repeat in each entry that uses them.
  trial = '4',      ///< Written and removed, to see that the store works.
};

inline std::string object_name(Kind kind, Digest subject, Digest toolchain = {}) {
  return concat(subject.str(), toolchain.str().substr(0, 28), format_digits,
                static_cast<char>(kind));
}

inline std::string entry_set_name(const Key& key, Digest toolchain) {
  return object_name(Kind::entry_set, key, toolchain);
}

/// A list of the entries that a program used, from this key's on. It came with format 2, as did
/// the objects that stand for leases.
inline std::string sequence_name(const Key& key) {
  return concat(key.str(), std::string(28, '0'), "0025");
}
inline bool is_sequence(std::string_view name) { return name.ends_with("0025"); }

inline bool is_lease(std::string_view name) { return name.ends_with(lease_suffix); }

/// Nothing for an object of another format.
inline std::optional<Kind> kind_of(std::string_view name) {
  if (name.substr(60, 3) != format_digits) return std::nullopt;
  return Kind{name.back()};
}

/// The index of the key that an entry set's name starts with.
inline std::string index_of(std::string_view entry_set) {
  return concat(entry_set.substr(0, 32), object_name(Kind::index, {}).substr(32));
}

}  // namespace kjit::remote
