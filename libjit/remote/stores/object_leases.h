// Cluster leases for a store that has none, but can make a write depend on what it replaces.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "remote/stores/store.h"

namespace kjit::remote {

/// The format and kind that end the name of a lease's object.
inline constexpr std::string_view lease_suffix = "0026";

/// A lease is a small object with its holder and its term. It has run out when it is older than
/// that by the store's clock, so the nodes' clocks need not agree.
///
/// A store that ignores conditions may grant a lease twice. One that refuses them grants none. Only
/// a lease that is still running has a holder to wait for.
class ObjectLeases : public virtual Store {
 public:
  Replies take(std::span<const Lease> leases, std::chrono::milliseconds term,
               Deadline& deadline) final;
  void renew(std::span<const Lease> leases, std::chrono::milliseconds term,
             Deadline& deadline) final;

 protected:
  struct Version {
    std::string bytes;
    std::string tag;                ///< Tells this version from all others.
    std::chrono::milliseconds age;  ///< At least. The greatest value if the store can't tell.
  };
  using Versions = std::vector<std::optional<Version>>;
  virtual Versions get_versions(std::span<const std::string> names, Deadline& deadline) = 0;

  struct ConditionalPut {
    Object object;
    std::optional<std::string> replaces;  ///< A version's tag. Without one, the name must be free.
  };
  /// Returns whether all were written.
  virtual bool put_if(std::span<const ConditionalPut> puts, Deadline& deadline) = 0;

 private:
  /// Sets the holders that it learns of, and returns the writes that would take the others.
  std::vector<ConditionalPut> find_holders(std::span<const Lease> leases,
                                           std::chrono::milliseconds term, Store::Replies& holders,
                                           Deadline& deadline);
};

}  // namespace kjit::remote
