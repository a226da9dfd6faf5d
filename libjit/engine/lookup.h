#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/local_tier.h"
#include "engine/freshness.h"
#include "engine/query.h"

namespace kjit::engine {

/// The stored tiers, in order, and the rule for which entry serves a request.
class Lookup {
 public:
  Lookup(const Config& config, const Log& log, cache::LocalTier& local);

  struct Result {
    cache::Tier* tier = nullptr;  ///< Null for a miss.
    cache::Candidate hit;
    Counter miss = &Stats::misses_new;
  };
  Result find(const Query& query);

  /// Whether entries of any compiler would do, in some tier.
  bool is_lenient(const Query& query) const;
  /// Why `find` missed: the differences from the nearest entry.
  std::vector<std::string> reasons(const Query& query);
  void forget() { freshness_.forget(); }

 private:
  bool takes_any_compiler(const Query& query, const cache::Tier& tier) const;
  /// The kind of miss, or null if the entry serves.
  Counter objection(const Query& query, cache::Tier& tier, const cache::Entry& entry);

  const Config& config_;
  cache::LocalTier& local_;
  std::vector<std::unique_ptr<cache::Tier>> bundles_;
  std::vector<cache::Tier*> tiers_;
  Freshness freshness_;
};

}  // namespace kjit::engine
