#pragma once

#include <kjit/binary.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/binary_data.h"
#include "core/dependency.h"
#include "core/template_data.h"

// What a tier stores. docs/format.md describes the bytes: a change here needs a new format version.
namespace kjit::cache {

inline constexpr int format_version = 1;

/// A request, with its texts by their hashes.
struct Recipe {
  Stage stage{};
  Language language{};
  std::string file;
  std::string entry;
  std::vector<std::string> names;
  /// With dtypes by their own names, unless the source may give an alias another meaning.
  std::string specialization;
  std::vector<std::string> options;
  bool standard_headers = true;
  bool debug = false;
  Digest source;
  std::vector<std::pair<std::string, Digest>> headers;
  std::uint32_t include_dirs = 0;  ///< How many. With one more, a header could be shadowed.

  /// The entry or the names, as a cache lists it.
  std::string label() const;
};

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
  Interface interface;
  std::string log;
  std::int64_t created = 0;
  std::uint64_t compile_microseconds = 0;

  /// The same for builds that are interchangeable, so that a new one replaces the old.
  std::int64_t id() const;
  /// The blobs that serving it needs, and the texts that only rebuilding it needs.
  std::vector<Digest> binary_blobs() const;
  std::vector<Digest> source_blobs() const;
};

/// Contents by their hashes.
using Blobs = std::map<Digest, Bytes>;

/// With a checksum in front.
std::string to_record(const Entry& entry);
/// Throws Malformed.
Entry from_record(std::string_view record);

Recipe recipe_of(const Request& request);
/// Adds the texts that `recipe_of` refers to.
void add_texts(const Request& request, Blobs& blobs);

using ReadBlob = std::function<Bytes(Digest)>;

/// The request that made an entry, with its headers frozen as they were. Nothing if a text is
/// missing, or the entry is not one that a user asked for.
std::optional<Request> replay(const Entry& entry, const ReadBlob& read_blob);

Binary to_binary(Entry entry, Bytes code, Origin origin, Target target,
                 std::optional<Request> recipe);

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
