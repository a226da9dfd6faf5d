// Time-outs for exchanges with a remote store.
#pragma once

#include <kjit/error.h>

#include <algorithm>
#include <atomic>
#include <chrono>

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
      : timeout_(timeout), cancelled_(cancelled) {}

  /// A store must manage a megabyte, or fifty replies, a second.
  void allow_for_sending(std::size_t bytes) { start_ += std::chrono::microseconds(bytes); }
  void note_received(std::size_t bytes) { win_back(std::chrono::microseconds(bytes)); }
  void note_reply() { win_back(std::chrono::milliseconds(20)); }

  /// How long to wait before asking again. Throws CacheError when time is up, or Cancelled.
  std::chrono::milliseconds next_wait() const {
    if (cancelled_ != nullptr && *cancelled_) throw Cancelled("the engine is ending");
    const auto left = timeout_ - spent();
    if (left.count() <= 0) {
      throw TimedOut(
          concat("it gave no answer within ", timeout_.count(), " ms (KJIT_REMOTE_TIMEOUT)"));
    }
    return std::min(left, std::chrono::milliseconds(20));
  }

  bool is_dragging() const { return spent() > timeout_ / 4; }

 private:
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
  const std::atomic<bool>* cancelled_;
};

}  // namespace kjit::remote
