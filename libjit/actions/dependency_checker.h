// Tells whether the files that an entry was built from are still the same.
//
// Hashing them is the proof. Once it has held, the cache keeps a fingerprint: one hash of all their
// stamps. While that still comes out the same, a check is one `stat` a file and one look-up.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "cache/metadata_store.h"
#include "cache/tier.h"
#include "core/tool.h"

namespace kjit::actions {

class DependencyChecker {
 public:
  DependencyChecker(const Config& config, cache::MetadataStore& metadata);

  /// Looks at the user's roots at every call.
  bool are_unchanged(std::span<const Dependency> dependencies, const UserRoots& roots);
  /// Looks at the tool's once, until `forget`. `may_be_absent` lets pass those that are not
  /// installed, as where only the compiler's library is deployed.
  bool are_unchanged(Digest list, cache::Tier& tier, const Tool& tool, bool may_be_absent);
  void forget();

  /// Those that differ, each with what it is now. `tool` may be null.
  static std::vector<Dependency> changes(std::span<const Dependency> dependencies,
                                         const UserRoots& roots, const Tool* tool);
  /// What a file in the user's roots holds now. Null if it is absent.
  static Bytes text_of(const Dependency& dependency, const UserRoots& roots);

 private:
  class Files;
  bool are_unchanged(std::span<const Dependency> dependencies, Digest list, Files files);
  bool is_known(Digest fingerprint);

  std::vector<std::string> immutable_dirs_;
  cache::MetadataStore& metadata_;
  std::mutex mutex_;
  std::unordered_set<Digest, DigestHash> checked_;
  std::optional<Digest> last_fingerprint_;
};

}  // namespace kjit::actions
