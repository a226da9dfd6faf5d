#include "actions/action_cache.h"

#include <array>

#include "actions/cluster_wait.h"
#include "actions/submission.h"
#include "actions/trace.h"
#include "remote/remote_tier.h"

namespace kjit::actions {

/// An action that this thread means to produce, and the locks that it holds for that.
struct ActionCache::Pending {
  Action* action;
  std::unique_ptr<SingleFlight::Lock> lock;
  remote::ClusterLease lease{};
};

namespace {

Counter counter_of(MissReason reason) {
  switch (reason) {
    case MissReason::other_tool: return &Stats::misses_compiler;
    case MissReason::evicted: return &Stats::misses_evicted;
    case MissReason::dependency_changed: return &Stats::misses_header;
    case MissReason::damaged: return &Stats::misses_damaged;
    case MissReason::forced: return &Stats::misses_forced;
    case MissReason::absent: break;
  }
  return &Stats::misses_new;
}

/// `header` for `misses_header`.
std::string cause_of(Counter counter) {
  const auto named = std::ranges::find(all_counters, counter, [](auto& one) { return one.second; });
  return std::string(named->first.substr(named->first.find('_') + 1));
}

Digest tool_identity(Action& action) {
  return action.tool() != nullptr ? action.tool()->identity : Digest{};
}

SingleFlight::Name lock_name(Action& action) {
  return {action.identity,
          Hasher("lease").add("key", action.key).add("by", tool_identity(action)).finish()};
}

std::vector<Action*> pending_actions(const auto& pending) {
  std::vector<Action*> actions;
  actions.reserve(pending.size());
  for (const auto& one : pending) actions.push_back(one.action);
  return actions;
}

}  // namespace

ActionCache::ActionCache(const Config& config, const Log& log, os::Executor& executor,
                         cache::MemoryTier& memory, cache::LocalCache& local)
    : config_(config),
      log_(log),
      executor_(executor),
      memory_(memory),
      local_(local),
      remote_(remote::RemoteTier::open(config, log, executor, local)),
      tiers_(config, log, memory, local, remote_.get()),
      single_flight_(config, log, local.database, leases_),
      limiter_(config, log, leases_) {}

ActionCache::~ActionCache() = default;

ResultPtr ActionCache::find(Action& action, const RequestContext& context) {
  tiers_.find(std::array{&action}, context.is_local_only);
  return action.status.result;
}

ResultPtr ActionCache::get(Action& action, const RequestContext& context) {
  // Each look may be a round trip, and there is one more before anything is produced.
  if (!action.status.result && !action.status.miss) find(action, context);
  if (action.status.result) return action.status.result;
  failures_.raise_if_known(action);
  if (context.is_local_only) throw WouldWait{};
  resolve(std::array{&action}, context);
  return action.status.result;
}

void ActionCache::refresh() {
  failures_.forget();
  tiers_.refresh();
}

std::unique_ptr<Submission> ActionCache::submit(std::vector<std::unique_ptr<Action>> actions) {
  return std::make_unique<Submission>(*this, std::move(actions));
}

/// The miss path, for one action or for several that share a batch producer.
///
/// One action waits for whoever else is producing it, and ends with a result or an exception. A
/// batch waits for nobody: it leaves those actions without a result, and all of them if fewer than
/// two remain. Returns false if they can't be produced together.
bool ActionCache::resolve(std::span<Action* const> actions, const RequestContext& context) {
  Action& first = *actions.front();
  const bool is_batch = actions.size() > 1;
  for (Action* action : actions) action->prepare(context);
  if (first.policy.can_be_forbidden && config_.compile == CompilePolicy::forbid) {
    enforce_compile_policy(first);
  }

  // Background work takes its slot first. Otherwise a caller could wait for its lock, while it
  // waits for a slot behind all other callers.
  CompileSlot slot;
  const auto take_slot = [&] {
    const Span span(log_, Span::Step::wait, actions, "a compile slot");
    slot = limiter_.acquire(context);
  };
  if (first.policy.runs_compiler && context.is_background()) take_slot();
  std::vector<Pending> pending = lock_on_this_machine(actions, context, slot);

  std::optional<Span> cluster_span;
  for (ClusterWait wait(wait_for("another machine", first, context));;) {
    take_cluster_leases(pending);
    tiers_.find(pending_actions(pending));  // The last holder of a lock may have stored the result.
    std::erase_if(pending, [&](const Pending& one) {
      return one.action->status.result || (is_batch && one.lease.other_holder);
    });
    if (pending.size() < (is_batch ? 2 : 1)) return true;
    if (!pending[0].lease.other_holder) break;
    slot.reset();  // The other machine may be waiting for something that needs a slot here.
    if (!cluster_span) cluster_span.emplace(log_, Span::Step::wait, actions, "another machine");
    if (!wait.pause_for(*pending[0].lease.other_holder)) break;
  }
  cluster_span.reset();

  for (const Pending& one : pending) enforce_compile_policy(*one.action);
  if (first.policy.runs_compiler && !slot) take_slot();
  return produce(pending, context);
}

/// Gives up `slot` before it waits.
std::vector<ActionCache::Pending> ActionCache::lock_on_this_machine(
    std::span<Action* const> actions, const RequestContext& context, CompileSlot& slot) {
  std::vector<Pending> pending;
  for (Action* action : actions) {
    auto lock =
        slot || actions.size() > 1 ? single_flight_.try_acquire(lock_name(*action)) : nullptr;
    if (!lock && actions.size() == 1) {
      slot.reset();
      const Span span(log_, Span::Step::wait, actions, "another thread or process");
      lock = single_flight_.acquire(lock_name(*action),
                                    wait_for("another thread or process", *action, context));
    }
    if (lock) pending.push_back({action, std::move(lock)});
  }
  return pending;
}

void ActionCache::take_cluster_leases(std::vector<Pending>& pending) {
  if (!remote_ || config_.recompile || pending.empty()) return;
  // Nobody should wait for a result that will not be uploaded.
  if (pending[0].action->policy.yields_source && !config_.remote.with_source) return;
  std::vector<remote::FetchRequest> requests;
  requests.reserve(pending.size());
  for (const Pending& one : pending) {
    requests.push_back({one.action->key, tool_identity(*one.action)});
  }
  std::vector<remote::ClusterLease> leases = remote_->take_leases(requests);
  for (std::size_t i = 0; i < pending.size(); ++i) pending[i].lease = std::move(leases[i]);
}

/// Records a miss, and says why it missed if the settings ask for that. Throws CompileForbidden.
void ActionCache::enforce_compile_policy(Action& action) {
  if (action.is_speculative) return;
  const Policy& policy = action.policy;
  const bool is_repeat = std::exchange(action.status.was_miss_reported, true);
  const bool is_forbidden = config_.compile == CompilePolicy::forbid;
  const bool is_logged = config_.compile == CompilePolicy::warn || log_.enabled(LogLevel::info);
  const bool is_explained = policy.can_be_forbidden && (is_forbidden || (is_logged && !is_repeat));
  const std::string reasons = is_explained ? join(tiers_.explain_miss(action), "; and ") : "";
  if (policy.counts_misses && !is_repeat) {
    const Counter counter = counter_of(action.status.miss.value());
    local_.statistics.count(counter);
    local_.statistics.note_miss(
        {.name = action.name(),
         .key = action.key,
         .cause = cause_of(counter),
         .detail = is_explained ? reasons : tiers_.explain_cheaply(action)});
  }
  if (!is_explained) return;

  const std::string why =
      concat(action.name(), " is not ", policy.words.when_stored, ": ", reasons);
  switch (config_.compile) {
    case CompilePolicy::forbid:
      throw CompileForbidden(concat(why, ". KJIT_COMPILE forbids ", policy.words.gerund, " it"));
    case CompilePolicy::warn: return log_.warn(why);
    case CompilePolicy::allow: return log_.info(why);
  }
}

/// Returns false if they can't be produced together.
bool ActionCache::produce(std::vector<Pending>& pending, const RequestContext& context) {
  const std::vector<Action*> actions = pending_actions(pending);
  Action& first = *actions.front();
  const std::uint64_t epoch = memory_.epoch();
  const auto start = os::Clock::now();
  std::vector<Result> results;
  if (const Span span(log_, Span::Step::produce, actions); actions.size() == 1) {
    results.push_back(produce_alone(pending[0], context));
  } else {
    results = first.batch->produce(actions, context);
  }
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start);

  if (first.policy.runs_compiler || first.policy.counts_results_in == &Stats::compiles) {
    const auto spent = results.size() == 1 ? results[0].time.value_or(time) : time;
    local_.statistics.count(&Stats::compile_microseconds,
                            static_cast<std::uint64_t>(spent.count()));
  }
  if (results.empty()) return false;
  if (const Counter counter = first.policy.counts_results_in) {
    local_.statistics.count(counter, actions.size());
    log_.info("compiled ", first.name(),
              actions.size() > 1 ? concat(" and ", actions.size() - 1, " more") : "", " in ",
              time.count() / 1000, " ms");
  }
  tiers_.store(actions, std::move(results), epoch, time / std::ssize(actions));
  return true;
}

Result ActionCache::produce_alone(Pending& one, const RequestContext& context) {
  const auto share = [&](const auto& error) {
    if (!one.action->policy.runs_compiler) return;
    if (!one.action->is_speculative) local_.statistics.count(&Stats::failures);
    one.lock->fail(Failure::of(one.action->identity, error));
  };
  try {
    return one.action->produce(context);
  } catch (const CompileError& error) {
    if (!one.action->is_speculative) failures_.remember(*one.action, error);
    share(error);
    throw;
  } catch (const CompilerFailure& error) {
    share(error);
    throw;
  }
}

Wait ActionCache::wait_for(std::string_view who, const Action& action,
                           const RequestContext& context) const {
  return {log_, config_.wait_timeout, context, [who, &action] {
            return concat(who, " to ", action.policy.words.verb, ' ', action.name());
          }};
}

std::string ActionCache::memoize(Digest key, const std::string& what, const RequestContext& context,
                                 const std::function<std::string()>& compute) {
  if (auto known = local_.metadata.get(key)) return std::move(*known);
  const auto held = lock(key, what, context);
  if (auto known = local_.metadata.get(key)) return std::move(*known);
  std::string value = compute();
  local_.metadata.put(key, value);
  local_.metadata.flush();
  return value;
}

std::unique_ptr<SingleFlight::Lock> ActionCache::lock(Digest name, const std::string& what,
                                                      const RequestContext& context) {
  return single_flight_.acquire({name, name},
                                {log_, config_.wait_timeout, context, [&] { return what; }});
}

}  // namespace kjit::actions
