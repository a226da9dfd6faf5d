#include "engine/lookup.h"

#include "cache/bundle.h"
#include "core/specialization_text.h"
#include "engine/differences.h"
#include "remote/remote_tier.h"

namespace kjit::engine {

Lookup::Lookup(const Config& config, const Log& log, cache::LocalTier& local,
               remote::RemoteTier* remote)
    : config_(config), local_(local), remote_(remote), freshness_(config, local) {
  for (const std::string& path : config.bundles) {
    tiers_.push_back(
        bundles_
            .emplace_back(std::make_unique<cache::BundleTier>(path, log, config.trust_shared_cache))
            .get());
  }
  tiers_.push_back(&local);
}

bool Lookup::takes_any_compiler(const Query& query, Origin origin) const {
  if (is_device_build(query.source().stage)) return false;
  return !query.toolchain || config_.compile == CompilePolicy::forbid || origin == Origin::bundle;
}

bool Lookup::is_lenient(const Query& query) const {
  return takes_any_compiler(query, tiers_[0]->origin());
}

Counter Lookup::objection(const Query& query, Origin origin, const cache::Entry& entry) {
  if (entry.code == query.refused) return &Stats::misses_damaged;
  if (!query.accepts(entry.code, entry.interface) ||
      (!query.is_built_by(entry.toolchain) && !takes_any_compiler(query, origin))) {
    return &Stats::misses_compiler;
  }
  const UserRoots& roots = query.source().roots;
  const bool is_fresh = entry.recipe.include_dirs == roots.include_dirs.size() &&
                        freshness_.holds(entry.dependencies, roots);
  if (!is_fresh) return &Stats::misses_header;
  return has_same_arguments(query, entry) ? nullptr : &Stats::misses_new;
}

/// `float32` and `Float` have one key, and are one kernel unless the source has its own `Float`.
bool Lookup::has_same_arguments(const Query& query, const cache::Entry& entry) {
  const std::string_view asked = query.request.specialization.text();
  if (asked == entry.recipe.specialization) return true;
  return dtype_aliases_in(entry.recipe.specialization).empty() &&
         std::ranges::none_of(dtype_aliases_in(asked), [&](std::string_view alias) {
           return freshness_.may_use_name(entry, query.request, alias);
         });
}

bool Lookup::has_same_toolchain_headers(const Query& query, cache::Tier& tier,
                                        const cache::Entry& entry) {
  return !query.is_built_by(entry.toolchain) || !entry.toolchain_dependencies ||
         freshness_.holds(*entry.toolchain_dependencies, tier, *query.toolchain,
                          takes_any_compiler(query, tier.origin()));
}

/// Another compiler's entry says less about a miss than one with another header.
void Lookup::note_miss(Result& result, Counter cause) {
  if (cause == &Stats::misses_new) return;
  if (cause != &Stats::misses_compiler || result.miss == &Stats::misses_new) result.miss = cause;
}

Lookup::Result Lookup::find(const Query& query) {
  Result result;
  if (config_.recompile) return {.miss = &Stats::misses_forced};
  // Binaries of one key are interchangeable, but a later tuning supersedes an earlier one.
  const bool takes_latest = query.source().stage == Stage::tuning;
  Result latest;
  for (cache::Tier* tier : tiers_) {
    const Origin origin = tier->origin();
    if (query.only_lenient_tiers && !takes_any_compiler(query, origin)) continue;
    cache::Candidates found = tier->find(query.key);
    for (cache::Candidate& candidate : found.entries) {
      const Counter cause = objection(query, origin, candidate.entry);
      if (cause == nullptr && has_same_toolchain_headers(query, *tier, candidate.entry)) {
        if (!takes_latest) return {tier, std::move(candidate)};
        if (latest.tier == nullptr || candidate.entry.created > latest.hit.entry.created) {
          latest = {tier, std::move(candidate)};
        }
        continue;
      }
      note_miss(result, cause != nullptr ? cause : &Stats::misses_header);
    }
    if (!found.damaged.empty()) result.miss = &Stats::misses_damaged;
  }
  if (latest.tier != nullptr) return latest;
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
    auto list = differences(query, entry, tier, takes_any_compiler(query, tier.origin()));
    if (!list.empty() && (!nearest || list.size() < nearest->size())) nearest = std::move(list);
  };

  std::vector<cache::Tier*> tiers = tiers_;
  const std::shared_ptr<cache::Tier> download = download_all_of(query);
  if (download) tiers.push_back(download.get());
  for (cache::Tier* tier : tiers) {
    for (const cache::Candidate& same_key : tier->find(query.key).entries) {
      consider(*tier, same_key.entry);
    }
  }
  if (nearest) return *nearest;
  if (download && !remote_->is_up()) {
    return {"it is not here, and the remote cache can't be used now"};
  }
  if (auto refusal = download ? remote_->refusal_of(query.key) : std::nullopt) {
    return {std::move(*refusal)};
  }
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
