// After a miss that says that the rest of a program's requests will miss too, gets those in the
// background.
#pragma once

#include <list>

#include "actions/action_cache.h"
#include "actions/history.h"

namespace kjit::actions {

/// Safe to share between threads. Its owner calls `stop` before the producers go.
class ReadAhead {
 public:
  ReadAhead(const Config& config, os::Executor& executor, cache::MetadataStore& metadata,
            ActionCache& cache);
  ~ReadAhead() { stop(); }

  /// As History's. A request of a submission is left out.
  void note(const Action& action, Digest id, std::function<std::string()> describe);
  /// Nothing if there is none, or it has been read ahead already, or the settings forbid it.
  std::optional<History::Sequence> recall(const Action& missed, Digest id);

  /// Gives null for a description that can't be used. Both are called on another thread.
  using MakeAction = std::function<std::unique_ptr<Action>(const std::string& description)>;
  using FollowUp = std::function<void(const ResultPtr&, const RequestContext&)>;
  void start(History::Sequence sequence, MakeAction make, FollowUp follow_up = {});

  /// Lets each sequence be read again.
  void forget();
  /// Cancels what is running, and waits for it. Nothing starts afterwards.
  void stop();

  /// Whether a miss means that the files or the tool have changed.
  static bool is_stale(const Action& missed) {
    return missed.status.miss == MissReason::dependency_changed ||
           missed.status.miss == MissReason::other_tool;
  }

 private:
  void run(const History::Sequence& sequence, const MakeAction& make, const FollowUp& follow_up);

  const Config& config_;
  os::Executor& executor_;
  ActionCache& cache_;
  History history_;
  std::atomic<bool> is_stopped_{false};
  std::mutex mutex_;
  std::unordered_set<Digest, DigestHash> started_;
  std::list<os::Task> tasks_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::actions
