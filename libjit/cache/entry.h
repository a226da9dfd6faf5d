// What a tier stores. docs/format.md describes the bytes: a change here needs a new format version.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/recipe.h"
#include "core/stored_result.h"

namespace kjit::cache {

inline constexpr int format_version = 1;

/// One build of a key. Immutable.
struct Entry {
  Key key;
  std::string target;
  Recipe recipe;
  Digest toolchain;
  std::string compiler;
  std::vector<Dependency> dependencies;  ///< In the user's roots.
  /// A blob that lists those in the toolchain's. They are many, and most entries share them.
  std::optional<Digest> toolchain_dependencies;
  Digest code;
  std::uint64_t code_size = 0;
  BinaryMetadata metadata;
  std::string log;
  std::int64_t created = 0;
  std::uint64_t compile_microseconds = 0;

  /// The same for builds that are interchangeable, so that a new one replaces the old.
  std::int64_t id() const;
  /// The blobs that serving it needs, and the texts that only rebuilding it needs.
  std::vector<Digest> binary_blobs() const;
  std::vector<Digest> source_blobs() const;
};

/// With a checksum in front.
std::string to_record(const Entry& entry);
/// Throws Malformed.
Entry from_record(std::string_view record);

StoredResult to_result(Entry entry, Bytes code, Origin origin);

/// Stored times are microseconds since 1970.
using Time = std::chrono::system_clock::time_point;
inline std::int64_t to_microseconds(Time time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}
inline Time to_time(std::int64_t microseconds) {
  constexpr std::int64_t latest = INT64_MAX / 1000;
  return Time(std::chrono::microseconds(std::clamp<std::int64_t>(microseconds, -latest, latest)));
}
inline std::int64_t now_in_microseconds() { return to_microseconds(Time::clock::now()); }

}  // namespace kjit::cache
