// Locks across the processes of one machine, each a locked file. A holder that dies loses its lease
// at once. One that is stopped misses its heartbeats, and the lease is taken from it.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "os/locked_file.h"
#include "os/threads.h"

namespace kjit::actions {

class FileLeases {
 public:
  /// Held until its last copy goes.
  using Lease = std::shared_ptr<const os::LockedFile>;

  /// Tries for one lease again and again, and watches its holder's heartbeats meanwhile.
  class Waiter {
   public:
    Waiter(FileLeases& leases, std::string path, unsigned mode = 0600)
        : leases_(leases), path_(std::move(path)), mode_(mode) {}

    /// Null while another holds it. Throws SystemError.
    Lease try_acquire();
    /// What the holder that this waited for wrote before it let go.
    const std::string& note() const { return note_; }

   private:
    FileLeases& leases_;
    std::string path_;
    unsigned mode_;
    std::optional<os::LockedFile> file_;
    std::int64_t last_heartbeat_ = 0;
    os::Clock::time_point last_heard_;
    std::string note_;
  };

  FileLeases();

 private:
  Lease hold(os::LockedFile file);
  bool beat();

  std::mutex mutex_;
  std::vector<const os::LockedFile*> held_;
  os::Ticker heartbeat_;
};

}  // namespace kjit::actions
