// What a producer gives the action cache: an action, the policy of its kind, and its result.
// docs/architecture.md shows how to write one.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "actions/wait.h"
#include "cache/entry.h"
#include "core/counters.h"
#include "core/tool.h"

namespace kjit::actions {

/// How the cache treats one kind of action.
struct Policy {
  /// From a bundle, while compiling is forbidden, or when no tool is installed.
  bool other_tool_may_serve = false;
  /// Whether a newer result supersedes an older one. Otherwise the first that is found serves.
  /// `RemoteCache::push` sees no policy, so `is_replaceable` names the kinds that have this.
  bool latest_wins = false;
  /// Whether `KJIT_COMPILE=forbid` and `warn` apply.
  bool can_be_forbidden = false;
  /// If so, it takes a compile slot, and a compile error also reaches those who waited for it.
  bool runs_compiler = false;
  /// Source text leaves this machine only where the settings allow that.
  bool yields_source = false;
  /// A hit in memory looks at no file, so it doesn't notice an edit until `refresh`.
  bool keeps_in_memory = true;

  bool counts_hits = true;
  bool counts_misses = false;
  Counter counts_results_in = nullptr;

  /// For messages such as "waiting for another machine to compile ...".
  struct Words {
    std::string_view verb = "compile";
    std::string_view gerund = "compiling";
    std::string_view when_stored = "cached";
  } words{};
};

/// What an entry records of the action that made it.
struct Inputs {
  Recipe recipe;
  std::string target;
  Blobs texts{};  ///< Those that the recipe refers to.
};

/// What producing an action yields.
struct Result {
  /// Any number with names, which `StoredResult::output` reads. Or else one with no name, which
  /// becomes `StoredResult::code`, and whose format the metadata gives.
  std::vector<Output> outputs;
  BinaryMetadata metadata{};
  std::string log{};
  /// Each file that was read or looked for. The result is served only while all are unchanged.
  std::vector<Dependency> dependencies{};
  /// The contents of the user's files among them, for building it again elsewhere.
  Blobs dependency_texts{};
  /// What a hit saves, if that is not the time that `produce` took.
  std::optional<std::chrono::microseconds> time{};
};

/// Why an action missed. When several apply, the last in this list says the most.
enum class MissReason { absent, other_tool, evicted, dependency_changed, damaged, forced };

class Action;

/// Produces several actions in one run of their tool.
class BatchProducer {
 public:
  explicit BatchProducer(bool may_not_work) : starts_alone(may_not_work) {}
  virtual ~BatchProducer() = default;

  /// A result for each action, or none if they must be produced apart. Throws CompileError if any
  /// of them is wrong.
  virtual std::vector<Result> produce(std::span<Action* const> actions,
                                      const RequestContext& context) = 0;

  /// Whether the result of an action that was got alone shows that batching can't work.
  virtual bool rules_out_batching(const StoredResult& result) const = 0;

  /// If set, some actions are first got alone, to find that out.
  const bool starts_alone;
  /// Set once batching is known not to work.
  std::atomic<bool> is_off{false};
};

/// One request for a piece of cached work. One thread uses it at a time.
class Action {
 public:
  Action(const Policy& of_kind, Key stored_under, Digest in_process)
      : policy(of_kind), key(stored_under), identity(in_process) {}
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  virtual ~Action() = default;

  /// For messages.
  virtual std::string name() const = 0;
  /// Not called for a local hit, so it may be slow.
  virtual Inputs inputs() const = 0;
  /// The folders that its dependencies are relative to.
  virtual const UserRoots& roots() const {
    static const UserRoots none;
    return none;
  }
  /// The tool whose results are wanted, or null if none is installed. It must start no process.
  virtual const Tool* tool() = 0;

  /// Called after a miss, before any lock is taken. It may refuse the action, choose another tool,
  /// or get the results of other actions.
  virtual void prepare(const RequestContext&) {}
  /// Called only when no other thread, process or machine is known to be doing the same.
  virtual Result produce(const RequestContext& context) = 0;

  /// These two may turn down a result whose key, tool and dependencies fit. The first sees a
  /// stored entry before its outputs are fetched. The second sees results in memory too.
  virtual bool matches(const cache::Entry&) { return true; }
  virtual bool accepts(const StoredResult&) { return true; }
  /// Adds a sentence to `reasons` if one of those two would turn down the entry.
  virtual void explain(const cache::Entry&, std::vector<std::string>& /*reasons*/) const {}

  /// Makes the object that callers get and the memory tier keeps, of a result found or produced.
  virtual ResultPtr publish(StoredResult result) {
    return std::make_shared<const StoredResult>(std::move(result));
  }

  const Policy& policy;
  /// The same on every machine.
  const Key key;
  /// The key, and all else that two actions must have in common to share a result unchecked, such
  /// as their roots. The memory tier and the single flight go by it.
  const Digest identity;

  /// The hash of a stored output that turned out to be unusable, and must not be served again.
  std::optional<Digest> refused;
  /// A second choice, which is looked for only in the tiers where another tool's result may serve.
  bool is_fallback = false;
  /// It is one of a submission, and not among the requests that a program makes one by one.
  bool is_listed = false;
  /// Nobody has asked for it yet. So it counts as no hit, miss or failure, and is not kept in
  /// memory, where it would escape the look at its files that a first request gets.
  bool is_speculative = false;
  /// `produce` sets this before it throws CompileError, if the error holds while these are
  /// unchanged.
  std::optional<std::vector<Dependency>> failed_with;
  /// Actions of one submission that share this may be produced together.
  std::shared_ptr<BatchProducer> batch;

  /// What has become of the action. Only the cache changes it.
  struct Status {
    ResultPtr result;
    std::optional<MissReason> miss;
    bool was_miss_reported = false;
    bool was_produced = false;
    /// What producing the result took, here or where it was stored. Zero for a hit in memory.
    std::chrono::microseconds time{};
  } status;
};

}  // namespace kjit::actions
