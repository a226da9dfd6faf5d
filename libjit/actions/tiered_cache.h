// The tiers in their order (memory, bundles, the local cache, the remote tier), and the rule for
// which entry serves an action. It takes no lock and produces nothing.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "actions/action.h"
#include "actions/dependency_checker.h"
#include "cache/local_cache.h"
#include "cache/memory_tier.h"

namespace kjit::remote {
class RemoteTier;
struct EntrySet;
}  // namespace kjit::remote

namespace kjit::actions {

class TieredCache {
 public:
  /// `remote` may be null.
  TieredCache(const Config& config, const Log& log, cache::MemoryTier& memory,
              cache::LocalCache& local, remote::RemoteTier* remote);

  /// Sets each action's result, and counts the hit, or else sets why it missed. The actions share
  /// their round trips to the remote tier.
  void find(std::span<Action* const> actions, bool is_local_only = false);
  /// The stored tier that would serve an action. Nothing is counted, kept or changed.
  std::optional<Origin> locate(Action& action);
  /// Why an action misses: its differences from the nearest entry.
  std::vector<std::string> explain_miss(Action& action);
  /// The same from only the local entries of its own key, for every miss's record. May be empty.
  std::string explain_cheaply(Action& action);

  /// Stores new results in every tier, and sets them in their actions. `epoch` is the memory tier's
  /// from before they were produced, and `time` is what each took.
  void store(std::span<Action* const> actions, std::vector<Result> results, std::uint64_t epoch,
             std::chrono::microseconds time);

  /// The files of its toolchain that a result depends on.
  std::vector<Dependency> toolchain_dependencies(const StoredResult& result);
  /// Whether some tier may serve the action with another tool's result.
  bool may_use_other_tool(Action& action) const;
  /// Forgets what is in memory, and which toolchains' files were checked.
  void refresh();

 private:
  /// The outcome of a search in stored tiers.
  struct Match {
    std::optional<StoredResult> result;
    MissReason miss = MissReason::absent;
    std::int64_t id = 0;
    std::int64_t created = 0;
    std::uint64_t saved_microseconds = 0;

    void note(MissReason reason) { miss = std::max(miss, reason); }
  };

  bool other_tool_may_serve(Action& action, Origin origin) const;
  std::optional<MissReason> check_entry(Action& action, Origin origin, const cache::Entry& entry);
  bool take_candidate(Action& action, cache::Tier& tier, cache::Candidate candidate, Match& match);
  bool find_in_memory(Action& action);
  Match search_local(Action& action);
  std::vector<Match> search_remote(std::span<Action* const> actions, bool writes_back);
  std::vector<remote::EntrySet> fetch(std::span<Action* const> actions, bool of_any_tool);
  void write_back(Action& action, cache::Entry entry, cache::Tier& download);
  void conclude(Action& action, Match& match, std::uint64_t epoch);
  void publish(Action& action, StoredResult result, std::uint64_t epoch);

  const Config& config_;
  const Log& log_;
  cache::MemoryTier& memory_;
  cache::LocalCache& local_;
  remote::RemoteTier* remote_;
  std::vector<std::unique_ptr<cache::Tier>> bundles_;
  std::vector<cache::Tier*> local_tiers_;
  DependencyChecker dependencies_;
};

}  // namespace kjit::actions
