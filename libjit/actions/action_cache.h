// Gives each action its result: from a tier if one has it, and otherwise by having it produced once
// across threads, processes and machines. It knows no template, binary or compiler.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "actions/compile_limiter.h"
#include "actions/failure_memory.h"
#include "actions/single_flight.h"
#include "actions/tiered_cache.h"
#include "os/executor.h"

namespace kjit::actions {

class Submission;

/// Safe to share between threads. A fault in a tier costs a warning, never an exception.
class ActionCache {
 public:
  ActionCache(const Config& config, const Log& log, os::Executor& executor,
              cache::MemoryTier& memory, cache::LocalCache& local);
  ~ActionCache();

  /// Null for a miss. It never waits for a producer.
  ResultPtr find(Action& action, const RequestContext& context = {});
  /// Finds the result, or has it produced on this thread. After `find`, it goes on from there.
  /// Throws CompileForbidden, Cancelled, WouldWait, or what the producer throws or threw before.
  ResultPtr get(Action& action, const RequestContext& context = {});
  /// Starts to get many in the background, in parallel, and in batches where they can be.
  std::unique_ptr<Submission> submit(std::vector<std::unique_ptr<Action>> actions);

  /// For a small value that is worth working out once on this machine, but is no entry.
  /// `what` completes "waiting for ...".
  std::string memoize(Digest key, const std::string& what, const RequestContext& context,
                      const std::function<std::string()>& compute);
  /// Keeps other threads and processes from something that is not cached, such as a device.
  std::unique_ptr<SingleFlight::Lock> lock(Digest name, const std::string& what,
                                           const RequestContext& context);

  /// Forgets what is in memory, errors included.
  void refresh();

  TieredCache& tiers() { return tiers_; }
  unsigned compile_slots() { return limiter_.count(); }

 private:
  friend class Submission;
  struct Pending;

  bool resolve(std::span<Action* const> actions, const RequestContext& context);
  std::vector<Pending> lock_on_this_machine(std::span<Action* const> actions,
                                            const RequestContext& context, CompileSlot& slot);
  void take_cluster_leases(std::vector<Pending>& pending);
  void enforce_compile_policy(Action& action);
  bool produce(std::vector<Pending>& pending, const RequestContext& context);
  Result produce_alone(Pending& one, const RequestContext& context);
  Wait wait_for(std::string_view who, const Action& action, const RequestContext& context) const;

  const Config& config_;
  const Log& log_;
  os::Executor& executor_;
  cache::MemoryTier& memory_;
  cache::LocalCache& local_;
  const std::unique_ptr<remote::RemoteTier> remote_;  ///< Null if there is none.
  TieredCache tiers_;
  FailureMemory failures_;
  FileLeases leases_;
  SingleFlight single_flight_;
  CompileLimiter limiter_;
};

}  // namespace kjit::actions
