// Time-outs for exchanges with a remote store.
#pragma once

#include <kjit/error.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "base/text.h"
#include "os/threads.h"

namespace kjit::remote {

/// The store made no progress for a whole time-out.
class TimedOut : public CacheError {
 public:
  using CacheError::CacheError;
};

/// Bounds one exchange with a store. Progress earns time, so that a large exchange can finish,
/// while a trickle can't go on for ever.
class Deadline {
 public:
  explicit Deadline(std::chrono::milliseconds timeout, const std::atomic<bool>* cancelled = nullptr)
      : timeout_(timeout), limit_(timeout), cancelled_(cancelled) {}

  /// A store must manage a megabyte, or fifty replies, a second.
  void allow_for_sending(std::size_t bytes) { start_ += std::chrono::microseconds(bytes); }
  void note_received(std::size_t bytes) { win_back(std::chrono::microseconds(bytes)); }
  void note_reply() { win_back(std::chrono::milliseconds(20)); }

  void restart() { start_ = std::max(start_, os::Clock::now()); }

  std::chrono::milliseconds timeout() const { return timeout_; }
  std::chrono::milliseconds left() const { return limit_ - spent(); }

  /// How long to wait before asking again. Throws TimedOut when time is up, or Cancelled.
  std::chrono::milliseconds next_wait() const {
    check_cancelled();
    const auto rest = left();
    if (rest.count() <= 0) {
      throw TimedOut(
          concat("it gave no answer within ", timeout_.count(), " ms (KJIT_REMOTE_TIMEOUT)"));
    }
    return std::min(rest, longest_sleep);
  }

  /// Sleeps between attempts, which uses up time but is not the store's slowness. Throws Cancelled.
  void pause(std::chrono::milliseconds length) {
    paused_ += length;
    for (; length.count() > 0; length -= longest_sleep) {
      check_cancelled();
      std::this_thread::sleep_for(std::min(length, longest_sleep));
    }
  }

  bool is_dragging() const { return spent() - paused_ > timeout_ / 4; }

  /// For one step of the exchange. What it earns stays its own.
  Deadline part(std::chrono::milliseconds most) const {
    Deadline step(timeout_, cancelled_);
    step.limit_ = std::min(most, left());
    return step;
  }
  /// For other work that the exchange needs first.
  Deadline times(int count) const { return Deadline(count * timeout_, cancelled_); }

 private:
  static constexpr std::chrono::milliseconds longest_sleep{20};

  void check_cancelled() const {
    if (cancelled_ != nullptr && *cancelled_) throw Cancelled("the engine is ending");
  }
  /// Time can't be saved up, so a store that stops halfway costs no more than one that is dead.
  void win_back(os::Clock::duration time) {
    start_ = std::max(start_, std::min(start_ + time, os::Clock::now()));
  }
  std::chrono::milliseconds spent() const {
    const auto time = std::max(os::Clock::now() - start_, os::Clock::duration::zero());
    return std::chrono::duration_cast<std::chrono::milliseconds>(time);
  }

  os::Clock::time_point start_ = os::Clock::now();
  std::chrono::milliseconds timeout_;
  std::chrono::milliseconds limit_;
  std::chrono::milliseconds paused_{};
  const std::atomic<bool>* cancelled_;
};

}  // namespace kjit::remote
