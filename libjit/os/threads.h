// Deadlines, polling, and threads that leave the host's signals alone.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "os/fork.h"

namespace kjit::os {

using Clock = std::chrono::steady_clock;

/// `span` from now, without overflow for a span that means "for ever".
Clock::time_point deadline_after(std::chrono::milliseconds span);

/// A thread with every signal blocked, so that the host's signals go to the host's threads.
std::thread start_thread(std::function<void()> body);

/// Sleeps a little longer at each call, for polling what can't be waited on with a time limit.
class Backoff {
 public:
  void sleep();

 private:
  std::chrono::microseconds next_{200};
};

/// Runs a chore at intervals for as long as there is work, and has no thread otherwise.
/// Declare it after whatever the chore uses.
class Ticker {
 public:
  /// `chore` returns whether it wants to run again, and doesn't throw.
  Ticker(std::chrono::milliseconds interval, std::function<bool()> chore)
      : interval_(interval), chore_(std::move(chore)) {}
  ~Ticker() { stop(); }

  /// The chore will run at least once more, an interval from now at the latest.
  void wake();
  /// Waits for a running chore. None runs afterwards.
  void stop();

 private:
  void run();

  std::chrono::milliseconds interval_;
  std::function<bool()> chore_;
  const unsigned generation_ = descriptor_generation();
  std::mutex mutex_;
  std::condition_variable stopping_;
  bool wanted_ = false;
  bool running_ = false;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace kjit::os
