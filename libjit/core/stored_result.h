// An action's result as the caches serve it, and the packing of several outputs into one blob.
#pragma once

#include <kjit/binary.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/binary_metadata.h"
#include "core/blobs.h"
#include "core/dependency.h"

namespace kjit {

struct Output {
  std::string name;
  Bytes bytes;
};

/// The blob of a result whose format is `Format::outputs`. docs/format.md describes it.
std::string pack(std::span<const Output> outputs);

struct StoredResult {
  Key key;
  Origin origin;
  /// The only output, or all of them packed.
  Bytes code;
  Digest code_digest;
  BinaryMetadata metadata;
  std::string log{};
  std::string compiler{};
  Digest toolchain{};
  std::vector<Dependency> dependencies{};  ///< In the user's roots.
  /// The hash of a blob that lists those in the toolchain's.
  std::optional<Digest> toolchain_dependencies{};

  /// False for outputs that a later release packed in another way.
  bool is_readable() const;
  /// One of the packed outputs. Throws Malformed if there is none of this name.
  std::string output(std::string_view name) const;
  /// All of them, with their names. Throws Malformed.
  std::vector<std::pair<std::string, std::string>> outputs() const;
};

using ResultPtr = std::shared_ptr<const StoredResult>;

}  // namespace kjit
