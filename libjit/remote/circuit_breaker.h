// Takes a remote store out of use while it fails.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "cache/statistics.h"
#include "remote/client.h"

namespace kjit::remote {

/// Keeps a store's faults from costing more than one time-out and one warning. After a fault no
/// caller tries the store again: a thread does, at growing intervals, until it answers.
class CircuitBreaker {
 public:
  CircuitBreaker(std::string url, Client& client, const Log& log, cache::Statistics& statistics);

  /// Each runs `work`, unless the store is being left alone, and returns whether it succeeded.
  /// A store that only fails to take writes is still read.
  bool read(const std::function<void()>& work);
  bool write(const std::function<void()>& work);
  /// For a write that a caller waits for, where a time-out must not happen twice.
  bool write_for_caller(const std::function<void()>& work);
  bool can_read() const { return is_up_; }
  bool can_write() const;

  /// Counts each object once.
  void note_refusal(const std::string& name, const char* why);
  /// For an object that the store failed to send, while it sent others.
  void note_failure(const std::string& name, const char* why);
  /// Says why an object of this key was refused or didn't arrive, if that happened.
  std::optional<std::string> refusal_of(const Key& key) const;

 private:
  /// A time during which the store is left alone, which grows while its faults go on.
  struct Pause {
    bool is_over() const { return os::Clock::now() >= end; }
    void begin();
    os::Clock::time_point end{};
    std::chrono::milliseconds length{};
  };

  void stop_reading(const char* cause);
  void stop_writing(const char* cause);
  void warn(os::Clock::time_point& quiet_until, const std::string& message);
  bool probe();

  const std::string url_;
  Client& client_;
  const Log& log_;
  cache::Statistics& statistics_;
  std::atomic<bool> is_up_{true};

  mutable std::mutex mutex_;
  Pause reads_;
  Pause writes_;
  os::Clock::time_point faults_quiet_until_{};
  os::Clock::time_point refusals_quiet_until_{};
  std::map<std::string, std::string> refused_;  ///< What became of each, by name.
  os::Ticker prober_;
};

}  // namespace kjit::remote
