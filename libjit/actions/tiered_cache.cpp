#include "actions/tiered_cache.h"

#include <algorithm>
#include <array>

#include "actions/entry_builder.h"
#include "actions/miss_explainer.h"
#include "actions/trace.h"
#include "cache/bundle.h"
#include "remote/download.h"
#include "remote/remote_tier.h"

namespace kjit::actions {
namespace {

Counter hits_from(Origin origin) {
  switch (origin) {
    case Origin::bundle: return &Stats::bundle_hits;
    case Origin::remote: return &Stats::remote_hits;
    default: return &Stats::disk_hits;
  }
}

bool is_by_own_tool(Action& action, const cache::Entry& entry) {
  const Tool* tool = action.tool();
  return tool != nullptr && tool->identity == entry.toolchain;
}

}  // namespace

TieredCache::TieredCache(const Config& config, const Log& log, cache::MemoryTier& memory,
                         cache::LocalCache& local, remote::RemoteTier* remote)
    : config_(config),
      log_(log),
      memory_(memory),
      local_(local),
      remote_(remote),
      dependencies_(config, local.metadata) {
  for (const std::string& path : config.bundles) {
    bundles_.push_back(std::make_unique<cache::BundleTier>(path, log, config));
    local_tiers_.push_back(bundles_.back().get());
  }
  local_tiers_.push_back(&local.entries);
}

// Which entry serves.

bool TieredCache::other_tool_may_serve(Action& action, Origin origin) const {
  return action.policy.other_tool_may_serve &&
         (action.tool() == nullptr || config_.compile == CompilePolicy::forbid ||
          origin == Origin::bundle);
}

bool TieredCache::may_use_other_tool(Action& action) const {
  return other_tool_may_serve(action, local_tiers_.front()->origin());
}

/// The checks that need none of the entry's blobs. Nothing if it passes them.
std::optional<MissReason> TieredCache::check_entry(Action& action, Origin origin,
                                                   const cache::Entry& entry) {
  if (entry.key != action.key || entry.code == action.refused) return MissReason::damaged;
  if (!is_by_own_tool(action, entry) && !other_tool_may_serve(action, origin)) {
    return MissReason::other_tool;
  }
  const UserRoots& roots = action.roots();
  if (entry.recipe.include_dirs != roots.include_dirs.size() ||
      !dependencies_.are_unchanged(entry.dependencies, roots)) {
    return MissReason::dependency_changed;
  }
  return action.matches(entry) ? std::nullopt : std::optional(MissReason::absent);
}

/// Makes the other checks. If it passes them too, the candidate becomes the match.
bool TieredCache::take_candidate(Action& action, cache::Tier& tier, cache::Candidate candidate,
                                 Match& match) {
  cache::Entry& entry = candidate.entry;
  if (entry.toolchain_dependencies && is_by_own_tool(action, entry) &&
      !dependencies_.are_unchanged(*entry.toolchain_dependencies, tier, *action.tool(),
                                   other_tool_may_serve(action, tier.origin()))) {
    match.note(MissReason::dependency_changed);
    return false;
  }
  const std::int64_t created = entry.created;
  const std::uint64_t saved = entry.compile_microseconds;
  StoredResult result = to_result(std::move(entry), std::move(candidate.code), tier.origin());
  if (!result.is_readable() || !action.accepts(result)) {
    match.note(MissReason::other_tool);
    return false;
  }
  match = {std::move(result), match.miss, candidate.id, created, saved};
  return true;
}

// Searching.

void TieredCache::find(std::span<Action* const> actions, bool is_local_only) {
  const Span span(log_, Span::Step::look_up, actions);
  const std::uint64_t epoch = memory_.epoch();
  std::vector<Action*> missed;
  for (Action* action : actions) {
    if (find_in_memory(*action)) continue;
    Match match = search_local(*action);
    conclude(*action, match, epoch);
    if (!action->status.result && remote_ != nullptr && !is_local_only) missed.push_back(action);
  }
  if (missed.empty()) return;

  std::vector<Key> keys;
  keys.reserve(missed.size());
  for (const Action* action : missed) keys.push_back(action->key);
  const auto locks = remote_->lock_for_fetching(keys);
  std::erase_if(missed, [&](Action* action) {  // Another process may have fetched it meanwhile.
    Match match = search_local(*action);
    conclude(*action, match, epoch);
    return action->status.result != nullptr;
  });
  std::vector<Match> matches = search_remote(missed, true);
  for (std::size_t i = 0; i < missed.size(); ++i) conclude(*missed[i], matches[i], epoch);
}

std::optional<Origin> TieredCache::locate(Action& action) {
  Match match = search_local(action);
  if (!match.result) match = std::move(search_remote(std::array{&action}, false)[0]);
  return match.result ? std::optional(match.result->origin) : std::nullopt;
}

bool TieredCache::find_in_memory(Action& action) {
  auto held = std::static_pointer_cast<const StoredResult>(memory_.peek(action.identity));
  if (!held || held->code_digest == action.refused || !action.accepts(*held)) return false;
  if (action.policy.counts_hits && !action.is_speculative)
    local_.statistics.count(&Stats::memory_hits);
  action.status.result = std::move(held);
  return true;
}

TieredCache::Match TieredCache::search_local(Action& action) {
  if (config_.recompile) return {.miss = MissReason::forced};
  Match match;
  for (cache::Tier* tier : local_tiers_) {
    if (action.is_fallback && !other_tool_may_serve(action, tier->origin())) continue;
    cache::Candidates found = tier->find(action.key);
    for (cache::Candidate& candidate : found.entries) {
      if (match.result && candidate.entry.created <= match.created) break;
      if (const auto miss = check_entry(action, tier->origin(), candidate.entry)) {
        match.note(*miss);
      } else if (take_candidate(action, *tier, std::move(candidate), match) &&
                 !action.policy.latest_wins) {
        return match;
      }
    }
    if (!found.damaged.empty()) match.note(MissReason::damaged);
  }
  if (!match.result && match.miss == MissReason::absent &&
      local_.metadata.get(cache::eviction_of(action.key))) {
    match.miss = MissReason::evicted;
  }
  return match;
}

std::vector<remote::EntrySet> TieredCache::fetch(std::span<Action* const> actions,
                                                 bool of_any_tool) {
  std::vector<remote::FetchRequest> requests;
  requests.reserve(actions.size());
  for (Action* action : actions) {
    remote::FetchRequest& request = requests.emplace_back(remote::FetchRequest{action->key});
    request.takes_any_toolchain = of_any_tool || other_tool_may_serve(*action, Origin::remote);
    if (action->tool() != nullptr && (request.takes_any_toolchain || !action->is_fallback)) {
      request.toolchain = action->tool()->identity;
    }
  }
  return remote_->fetch(requests);
}

std::vector<TieredCache::Match> TieredCache::search_remote(std::span<Action* const> actions,
                                                           bool writes_back) {
  std::vector<Match> matches(actions.size());
  if (remote_ == nullptr || config_.recompile) return matches;
  std::vector<remote::EntrySet> sets = fetch(actions, false);
  // Only entries that may serve are worth their large blobs.
  for (std::size_t i = 0; i < actions.size(); ++i) {
    std::erase_if(sets[i].entries, [&](const cache::Entry& entry) {
      const auto miss = check_entry(*actions[i], Origin::remote, entry);
      if (miss) matches[i].note(*miss);
      return miss.has_value();
    });
  }
  remote_->fetch_blobs(sets);

  for (std::size_t i = 0; i < actions.size(); ++i) {
    std::vector<cache::Entry> entries = std::move(sets[i].entries);
    remote::Download download({{}, std::move(sets[i].blobs)}, remote_->write_back);
    for (cache::Entry& entry : entries) {
      if (!download.has_all(entry.binary_blobs())) {
        matches[i].note(MissReason::evicted);
      } else if (take_candidate(*actions[i], download,
                                {entry.id(), entry, download.blob(entry.code)}, matches[i])) {
        if (writes_back) write_back(*actions[i], std::move(entry), download);
        break;
      }
    }
  }
  return matches;
}

/// Copies a remote hit to the local cache. The remote tier has no sources, but this node does.
void TieredCache::write_back(Action& action, cache::Entry entry, cache::Tier& download) {
  remote::EntrySet hit{.blobs = action.inputs().texts};
  for (const Digest digest : entry.binary_blobs()) hit.blobs[digest] = download.blob(digest);
  for (const Dependency& header : entry.dependencies) {
    if (!header.content || remote_->write_back.has_blob(*header.content)) continue;
    if (Bytes text = DependencyChecker::text_of(header, action.roots())) {
      add_blob(hit.blobs, std::move(text));
    }
  }
  hit.entries.push_back(std::move(entry));
  remote_->write_back.add(std::move(hit));
}

void TieredCache::conclude(Action& action, Match& match, std::uint64_t epoch) {
  if (!match.result) {
    action.status.miss = std::max(action.status.miss.value_or(match.miss), match.miss);
    return;
  }
  if (action.is_speculative) return publish(action, std::move(*match.result), epoch);
  const Origin origin = match.result->origin;
  if (origin != Origin::bundle) local_.entries.note_hit(match.id);
  if (action.policy.counts_hits) local_.statistics.count(hits_from(origin));
  local_.statistics.count(&Stats::saved_microseconds, match.saved_microseconds);
  action.status.time = std::chrono::microseconds(match.saved_microseconds);
  if (log_.enabled(LogLevel::debug)) log_.debug(name_of(origin), " hit: ", action.name());
  publish(action, std::move(*match.result), epoch);
}

void TieredCache::publish(Action& action, StoredResult result, std::uint64_t epoch) {
  if (remote_ != nullptr && !action.is_listed && !action.policy.latest_wins &&
      action.tool() != nullptr) {
    remote_->note_use(action.key, action.tool()->identity, result.origin);
  }
  action.status.result = action.publish(std::move(result));
  if (action.policy.keeps_in_memory && !action.is_speculative)
    memory_.insert(action.identity, action.status.result, epoch);
}

std::vector<std::string> TieredCache::explain_miss(Action& action) {
  if (config_.recompile) return {"KJIT_RECOMPILE is set"};
  if (action.refused) return {"the driver refused the stored binary"};
  MissExplainer explainer(action);
  const auto compare_all = [&](cache::Tier& tier, const std::vector<cache::Entry>& entries) {
    for (const cache::Entry& entry : entries) {
      explainer.compare(entry, tier, other_tool_may_serve(action, tier.origin()));
    }
  };
  const auto compare_same_key = [&](cache::Tier& tier) {
    for (const cache::Candidate& one : tier.find(action.key).entries)
      compare_all(tier, {one.entry});
  };

  for (cache::Tier* tier : local_tiers_) compare_same_key(*tier);
  if (remote_ != nullptr) {
    remote::Download download(std::move(fetch(std::array{&action}, true)[0]), remote_->write_back);
    compare_same_key(download);
  }
  if (explainer.nearest()) return *explainer.nearest();
  if (remote_ != nullptr) {
    if (!remote_->is_up()) return {"it is not here, and the remote cache can't be used now"};
    if (auto refusal = remote_->refusal_of(action.key)) return {std::move(*refusal)};
  }
  if (local_.metadata.get(cache::eviction_of(action.key))) {
    return {"it was evicted to keep the cache under its size cap; KJIT_CACHE_MAX_SIZE raises that"};
  }
  for (cache::Tier* tier : local_tiers_)
    compare_all(*tier, tier->similar(explainer.inputs().recipe, explainer.inputs().target));
  return explainer.nearest().value_or(std::vector<std::string>{
      has_opaque_key(explainer.inputs().recipe.kind) ? "no entry has its key"
                                                     : "nothing like it has been compiled before"});
}

std::string TieredCache::explain_cheaply(Action& action) {
  const auto miss = action.status.miss;
  if (miss != MissReason::dependency_changed && miss != MissReason::other_tool) return "";
  MissExplainer explainer(action);
  for (cache::Tier* tier : local_tiers_) {
    for (const cache::Candidate& one : tier->find(action.key).entries) {
      explainer.compare(one.entry, *tier, other_tool_may_serve(action, tier->origin()));
    }
  }
  return join(explainer.nearest().value_or(std::vector<std::string>()), "; and ");
}

// Storing.

void TieredCache::store(std::span<Action* const> actions, std::vector<Result> results,
                        std::uint64_t epoch, std::chrono::microseconds time) {
  std::vector<cache::Entry> entries;
  Blobs blobs;
  entries.reserve(actions.size());
  for (std::size_t i = 0; i < actions.size(); ++i) {
    entries.push_back(build_entry(*actions[i], std::move(results.at(i)), time, blobs));
  }
  if (remote_ != nullptr) remote_->upload(entries, blobs);
  local_.entries.store(entries, blobs);
  for (std::size_t i = 0; i < actions.size(); ++i) {
    Bytes code = blobs.at(entries[i].code);
    actions[i]->status.was_produced = true;
    actions[i]->status.time = std::chrono::microseconds(entries[i].compile_microseconds);
    publish(*actions[i], to_result(std::move(entries[i]), std::move(code), Origin::compiled),
            epoch);
  }
}

std::vector<Dependency> TieredCache::toolchain_dependencies(const StoredResult& result) {
  if (!result.toolchain_dependencies) return {};
  const Digest digest = *result.toolchain_dependencies;
  const Bytes list =
      remote_ != nullptr ? remote_->write_back.blob(digest) : local_.entries.blob(digest);
  return list ? decode<std::vector<Dependency>>(*list) : std::vector<Dependency>();
}

void TieredCache::refresh() {
  dependencies_.forget();
  memory_.clear();
}

}  // namespace kjit::actions
