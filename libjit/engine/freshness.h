#pragma once

#include <mutex>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "cache/local_tier.h"
#include "frontends/toolchain.h"

namespace kjit::engine {

/// Tells whether the files that an entry was built from are still the same.
///
/// Hashing them is the proof. Once it has held, the cache keeps a witness: one hash of all their
/// stamps. While that still comes out the same, a check is one `stat` a file and one look-up.
class Freshness {
 public:
  Freshness(const Config& config, cache::LocalTier& facts);

  /// Looks at the user's roots at every call.
  bool holds(std::span<const Dependency> dependencies, const UserRoots& roots);
  /// Looks at the toolchain's once, until `forget`. `may_be_absent` lets pass those that are not
  /// installed, as where only the compiler's library is deployed.
  bool holds(Digest list, cache::Tier& tier, const frontends::Toolchain& toolchain,
             bool may_be_absent);
  void forget();

  /// Whether a request, or a header that its entry was built from, has this identifier in it.
  bool may_use_name(const cache::Entry& entry, const Request& request, std::string_view name);

  /// Those that differ, each with what it is now.
  static std::vector<Dependency> changes(std::span<const Dependency> dependencies,
                                         const UserRoots& roots, const frontends::Setup* setup);
  /// What a file in the user's roots holds now. Null if it is absent.
  static Bytes text_of(const Dependency& dependency, const UserRoots& roots);

 private:
  class Files;
  bool holds(std::span<const Dependency> dependencies, Digest list, Files files);
  bool is_known(Digest witness);

  std::vector<std::string> immutable_dirs_;
  cache::LocalTier& facts_;
  std::mutex mutex_;
  std::unordered_set<Digest, DigestHash> checked_;
  std::optional<Digest> last_witness_;
};

}  // namespace kjit::engine
