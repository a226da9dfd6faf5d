#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cache/local_tier.h"
#include "engine/freshness.h"
#include "engine/query.h"

namespace kjit::remote {
class RemoteTier;
}

namespace kjit::engine {

/// The stored tiers, in order, and the rule for which entry serves a request.
class Lookup {
 public:
  Lookup(const Config& config, const Log& log, cache::LocalTier& local, remote::RemoteTier* remote);

  struct Result {
    cache::Tier* tier = nullptr;  ///< Null for a miss.
    cache::Candidate hit;
    Counter miss = &Stats::misses_new;
    std::shared_ptr<cache::Tier> download{};  ///< Owns `tier`, for a remote hit.
  };
  /// In the bundles and the local cache.
  Result find(const Query& query);
  /// In the remote tier, if there is one, in a few round trips for all the queries.
  std::vector<Result> find_remote(std::span<const Query* const> queries);
  /// Has a remote hit stored in the local cache, with its source from the request.
  void keep_locally(const Query& query, const Result& found);

  /// Whether entries of any compiler would do, in some tier.
  bool is_lenient(const Query& query) const;
  /// Why `find` missed: the differences from the nearest entry.
  std::vector<std::string> reasons(const Query& query);
  void forget() { freshness_.forget(); }

 private:
  bool takes_any_compiler(const Query& query, Origin origin) const;
  /// The kind of miss, or null if there is none so far. It needs none of the entry's blobs.
  Counter objection(const Query& query, Origin origin, const cache::Entry& entry);
  bool has_same_arguments(const Query& query, const cache::Entry& entry);
  bool has_same_toolchain_headers(const Query& query, cache::Tier& tier, const cache::Entry& entry);
  static void note_miss(Result& result, Counter cause);
  std::shared_ptr<cache::Tier> download_all_of(const Query& query);

  const Config& config_;
  cache::LocalTier& local_;
  remote::RemoteTier* remote_;
  std::vector<std::unique_ptr<cache::Tier>> bundles_;
  std::vector<cache::Tier*> tiers_;
  Freshness freshness_;
};

}  // namespace kjit::engine
