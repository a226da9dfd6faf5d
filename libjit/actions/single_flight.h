// Lets one thread of one process on this machine do a piece of work, while the others wait.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "actions/failure.h"
#include "actions/file_lease.h"
#include "actions/wait.h"
#include "cache/local_database.h"

namespace kjit::actions {

/// Whoever gets a lock must look for the result again, since the last holder may have stored it.
class SingleFlight {
  struct Flight;

 public:
  class Lock {
   public:
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

    /// Those who are waiting get this error. Later requests try again.
    void fail(const Failure& failure);

   private:
    friend class SingleFlight;
    Lock(SingleFlight& owner, Digest identity) : owner_(owner), identity_(identity) {}

    SingleFlight& owner_;
    Digest identity_;
    std::shared_ptr<Flight> flight_;
    FileLeases::Lease lease_;
  };

  /// What is locked. Processes may have one file in different folders, so their name for a piece of
  /// work is the coarser one.
  struct Name {
    Digest identity;
    Digest across_processes;
  };

  SingleFlight(const Config& config, const Log& log, cache::LocalDatabase& database,
               FileLeases& leases)
      : config_(config), log_(log), database_(database), leases_(leases) {}

  /// Waits for the holder, or until the bound. Throws the error of a holder that it waited for.
  std::unique_ptr<Lock> acquire(Name name, Wait wait);
  /// Null if another holds it.
  std::unique_ptr<Lock> try_acquire(Name name);

 private:
  struct Flight {
    bool has_ended = false;
    std::optional<Failure> failure;
  };

  std::unique_ptr<Lock> take(Name name, Wait* wait);
  bool take_in_process(Lock& taken, Wait* wait);
  bool take_across_processes(Lock& taken, Digest name, Wait* wait);

  const Config& config_;
  const Log& log_;
  cache::LocalDatabase& database_;
  FileLeases& leases_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::unordered_map<Digest, std::shared_ptr<Flight>, DigestHash> flights_;
};

}  // namespace kjit::actions
