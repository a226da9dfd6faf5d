#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "engine/failure.h"
#include "engine/leases.h"
#include "engine/query.h"
#include "engine/wait.h"

namespace kjit::engine {

/// Makes a kernel compile once: one thread of one process holds its claim, and the rest wait.
/// A new holder must look in the caches again, since the last one may have filled them.
class Claims {
  struct Flight;

 public:
  class Claim {
   public:
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// Those who are waiting get this error. Later requests compile again.
    void fail(const Failure& failure);

   private:
    friend class Claims;
    Claim(Claims& claims, Digest name) : claims_(claims), name_(name) {}

    Claims& claims_;
    Digest name_;
    std::shared_ptr<Flight> flight_;
    Leases::Lease lease_;
  };

  Claims(const Config& config, const Log& log, Leases& leases)
      : config_(config), log_(log), leases_(leases) {}

  /// Waits its turn, or until the bound. Throws the error of a holder that it waited for.
  std::unique_ptr<Claim> acquire(const Query& query, Caller caller);
  /// Null if another holds it.
  std::unique_ptr<Claim> try_acquire(const Query& query);

 private:
  struct Flight {
    bool has_ended = false;
    std::optional<Failure> failure;
  };

  std::unique_ptr<Claim> take(const Query& query, Wait* wait);
  bool take_in_process(Claim& claim, Wait* wait);
  bool take_across_processes(Claim& claim, const Query& query, Wait* wait);

  const Config& config_;
  const Log& log_;
  Leases& leases_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::unordered_map<Digest, std::shared_ptr<Flight>, DigestHash> flights_;
};

}  // namespace kjit::engine
