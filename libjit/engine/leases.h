#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cache/local_tier.h"
#include "os/locked_file.h"
#include "os/threads.h"

namespace kjit::engine {

/// Exclusive rights across processes, each a locked file. A holder that dies loses its lease at
/// once. One that is stopped misses its heartbeats, and the lease is taken from it.
class Leases {
 public:
  /// Held until its last copy goes.
  using Lease = std::shared_ptr<const os::LockedFile>;

  /// One wish for a lease, tried again and again.
  class Bid {
   public:
    Bid(Leases& leases, std::string path, unsigned mode = 0600)
        : leases_(leases), path_(std::move(path)), mode_(mode) {}

    /// Null while another holds it. Throws SystemError.
    Lease attempt();
    /// What the holder that this bid waited for wrote before it let go.
    const std::string& note() const { return note_; }

   private:
    Leases& leases_;
    std::string path_;
    unsigned mode_;
    std::optional<os::LockedFile> file_;
    std::int64_t last_heartbeat_ = 0;
    os::Clock::time_point last_heard_;
    std::string note_;
  };

  Leases(const Config& config, cache::LocalTier& local);

  /// For a lease among all who share the cache. Nothing if there is no usable cache.
  std::optional<Bid> bid_in_cache(Digest name);

 private:
  Lease hold(os::LockedFile file);
  bool beat();

  const Config& config_;
  cache::LocalTier& local_;
  std::mutex mutex_;
  std::vector<const os::LockedFile*> held_;
  os::Ticker heartbeat_;
};

}  // namespace kjit::engine
