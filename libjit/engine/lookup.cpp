#include "engine/lookup.h"

#include "cache/bundle.h"
#include "engine/differences.h"

namespace kjit::engine {

Lookup::Lookup(const Config& config, const Log& log, cache::LocalTier& local)
    : config_(config), local_(local), freshness_(config, local) {
  for (const std::string& path : config.bundles) {
    tiers_.push_back(bundles_.emplace_back(std::make_unique<cache::BundleTier>(path, log)).get());
  }
  tiers_.push_back(&local);
}

bool Lookup::takes_any_compiler(const Query& query, const cache::Tier& tier) const {
  if (is_device_build(query.source().stage)) return false;
  return !query.toolchain || config_.compile == CompilePolicy::forbid ||
         tier.origin() == Origin::bundle;
}

bool Lookup::is_lenient(const Query& query) const { return takes_any_compiler(query, *tiers_[0]); }

Counter Lookup::objection(const Query& query, cache::Tier& tier, const cache::Entry& entry) {
  if (entry.code == query.refused) return &Stats::misses_damaged;
  const UserRoots& roots = query.source().roots;
  const bool same_compiler = query.toolchain && query.toolchain->identity == entry.toolchain;
  if (!query.accepts(entry.code, entry.interface) ||
      (!same_compiler && !takes_any_compiler(query, tier))) {
    return &Stats::misses_compiler;
  }
  const bool is_fresh = entry.recipe.include_dirs == roots.include_dirs.size() &&
                        freshness_.holds(entry.dependencies, roots) &&
                        (!same_compiler || !entry.toolchain_dependencies ||
                         freshness_.holds(*entry.toolchain_dependencies, tier, *query.toolchain,
                                          takes_any_compiler(query, tier)));
  return is_fresh ? nullptr : &Stats::misses_header;
}

Lookup::Result Lookup::find(const Query& query) {
  Result result;
  if (config_.recompile) return {.miss = &Stats::misses_forced};
  for (cache::Tier* tier : tiers_) {
    if (query.only_lenient_tiers && !takes_any_compiler(query, *tier)) continue;
    cache::Candidates found = tier->find(query.key);
    for (cache::Candidate& candidate : found.entries) {
      const Counter cause = objection(query, *tier, candidate.entry);
      if (cause == nullptr) return {tier, std::move(candidate)};
      // Another compiler's entry says less about this miss than one with another header.
      if (cause != &Stats::misses_compiler || result.miss == &Stats::misses_new)
        result.miss = cause;
    }
    if (!found.damaged.empty()) result.miss = &Stats::misses_damaged;
  }
  if (result.miss == &Stats::misses_new && local_.recall(cache::eviction_of(query.key))) {
    result.miss = &Stats::misses_evicted;
  }
  return result;
}

std::vector<std::string> Lookup::reasons(const Query& query) {
  if (config_.recompile) return {"KJIT_RECOMPILE is set"};
  if (query.refused) return {"the driver refused the stored binary"};
  std::optional<std::vector<std::string>> nearest;
  const auto consider = [&](cache::Tier& tier, const cache::Entry& entry) {
    if (entry.recipe.stage != query.source().stage) return;
    auto list = differences(query, entry, tier, takes_any_compiler(query, tier));
    if (!list.empty() && (!nearest || list.size() < nearest->size())) nearest = std::move(list);
  };

  for (cache::Tier* tier : tiers_) {
    for (const cache::Candidate& same_key : tier->find(query.key).entries)
      consider(*tier, same_key.entry);
  }
  if (nearest) return *nearest;
  if (local_.recall(cache::eviction_of(query.key))) {
    return {"it was evicted to keep the cache under its size cap; KJIT_CACHE_MAX_SIZE raises that"};
  }
  const cache::Recipe recipe = cache::recipe_of(query.request);
  for (cache::Tier* tier : tiers_) {
    for (const cache::Entry& entry : tier->similar(recipe)) consider(*tier, entry);
  }
  return nearest.value_or(std::vector<std::string>{"nothing like it has been compiled before"});
}

}  // namespace kjit::engine
