// Lets the processes of a node fetch each entry once between them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "cache/local_database.h"
#include "os/descriptor.h"

namespace kjit::remote {

/// A lock for each key, which is a byte of one file beside the local cache. The threads of an
/// engine share its locks. Safe to share between threads, and no call throws.
class FetchLocks {
 public:
  FetchLocks(const Config& config, cache::LocalDatabase& database);

  /// Held until the last copy goes. It waits about as long as a store may take to send so many, and
  /// then goes on without.
  std::shared_ptr<void> acquire(std::span<const Key> keys);
  /// Whether another process has been fetching in the last few seconds, as this one has.
  bool has_company();

 private:
  enum class Outcome { taken, busy, impossible };
  Outcome try_lock(off_t place);
  void unlock(std::span<const off_t> places);
  bool close_if_idle();

  const std::chrono::milliseconds patience_;
  const unsigned mode_;
  cache::LocalDatabase& database_;

  std::mutex mutex_;
  os::Descriptor file_;
  std::map<off_t, unsigned> holders_;
  bool was_used_ = false;
  os::Clock::time_point impatient_until_{};
  os::Ticker closer_;
};

}  // namespace kjit::remote
