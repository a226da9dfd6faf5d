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

  /// Applies the policy to a miss, and says why it missed. Throws CompileForbidden.
  void admit(const Query& query);

  /// Compiles the queries in one job, and stores them. The caller holds their claims and a slot.
  /// Empty if they must be compiled apart. Throws CompileError or CompilerFailure.
  std::vector<Binary> build(std::span<const Query* const> queries, Caller caller);

  /// Stores what the host's process made for the query, in `time`, as a compile's product is.
  Binary keep(const Query& query, Format format, std::string bytes, std::chrono::microseconds time,
              std::vector<Dependency> dependencies);

  Explanation explain(const Request& request, bool with_reasons);
  Stats stats();
  void refresh();

  // In order of dependence.
  const Config config;
  const Log log;
  cache::MemoryTier memory;
  cache::LocalTier local;
  Compilers compilers;
  Lookup lookup;
  Leases leases;
  Claims claims;
  Slots slots;

 private:
  Binary claim_and_build(const Query& query, Counter miss, Caller caller);
  frontends::Reply run(const Query& query, frontends::Job& job, Caller caller);
  Binary deliver(const Query& query, cache::Entry entry, Bytes code, Origin origin,
                 std::uint64_t epoch, const cache::ReadBlob& read_blob);
  std::string sources_dir(const Query& query);

  Churn churn_;
};

}  // namespace kjit::engine
