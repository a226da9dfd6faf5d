#pragma once

#include <kjit/engine.h>

#include <optional>
#include <span>
#include <vector>

#include "cache/local_tier.h"
#include "cache/memory_tier.h"
#include "engine/churn.h"
#include "engine/claims.h"
#include "engine/compilers.h"
#include "engine/lookup.h"
#include "engine/slots.h"

namespace kjit::engine {

/// One request's look through the tiers.
struct Search {
  const Query& query;
  /// The cause of a miss. It keeps one that it has already, if that is more telling.
  Counter miss = nullptr;
  std::optional<Binary> hit{};
};

/// The way of a request: memory, the stored tiers, and then, once, a compiler.
class Pipeline {
 public:
  explicit Pipeline(Config settings);
  ~Pipeline();

  /// For any compiler that knows the request's target.
  Binary obtain(const Request& request, Caller caller = {});
  /// For the query's own toolchain. `miss` is what an earlier `find` gave.
  Binary obtain(const Query& query, Counter miss = nullptr);

  /// A counted hit in memory or a stored tier. Otherwise `miss` receives the cause, unless it holds
  /// a more telling one already.
  std::optional<Binary> find(const Query& query, Counter& miss);
  /// The same for many, which share their round trips to the remote tier.
  void find(std::span<Search* const> searches);

  /// Applies the policy to a miss, and says why it missed. Throws CompileForbidden.
  void admit(const Query& query);

  /// Compiles the queries in one job, and stores them. The caller holds their claims and a slot.
  /// Empty if they must be compiled apart. Throws CompileError or CompilerFailure.
  std::vector<Binary> build(std::span<const Query* const> queries, Caller caller);

  /// Stores what the host's process made for the query, in `time`, as a compile's product is.
  Binary keep(const Query& query, Format format, std::string bytes, std::chrono::microseconds time,
              std::vector<Dependency> dependencies);
  /// From the local cache, or from a remote hit that is on its way there. Null if absent.
  Bytes blob(Digest digest);

  Explanation explain(const Request& request, bool with_reasons);
  Stats stats();
  void refresh();

  // In order of dependence.
  const Config config;
  const Log log;
  cache::MemoryTier memory;
  cache::LocalTier local;
  const std::unique_ptr<remote::RemoteTier> remote;  ///< Null if there is none.
  Leases leases;
  Compilers compilers;
  Lookup lookup;
  Claims claims;
  Slots slots;

 private:
  void find_nearby(Search& search);
  void find_remote(std::span<Search* const> searches);
  void conclude(Search& search, Lookup::Result& found, std::uint64_t epoch);
  void store(std::span<const cache::Entry> entries, const cache::Blobs& blobs);
  Binary claim_and_build(const Query& query, Counter miss, Caller caller);
  /// The reply may be a rejection.
  frontends::Reply run(const Query& query, frontends::Job& job, Caller caller);
  Binary deliver(const Query& query, cache::Entry entry, Bytes code, Origin origin,
                 std::uint64_t epoch, const cache::ReadBlob& read_blob);
  std::string sources_dir(const Query& query);

  Churn churn_;
};

}  // namespace kjit::engine
