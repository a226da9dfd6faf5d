#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "core/interrupt.h"
#include "core/log.h"
#include "os/threads.h"

namespace kjit::engine {

/// Whose work this is.
struct Caller {
  /// Set for a batch, whose work yields to callers that are waiting, and can be cancelled.
  const std::atomic<bool>* cancelled = nullptr;
  /// If given, set when the request is compiled rather than found.
  bool* compiled = nullptr;

  bool is_background() const { return cancelled != nullptr; }
};

/// Watches over one wait, so that none is endless or silent.
class Wait {
 public:
  Wait(const Log& log, std::chrono::milliseconds bound, Caller caller,
       std::function<std::string()> describe)
      : log_(log),
        deadline_(os::deadline_after(bound)),
        caller_(caller),
        describe_(std::move(describe)) {}

  /// Call it often. Returns false once the bound has passed, and throws Cancelled.
  bool goes_on() {
    if (caller_.is_background() && *caller_.cancelled) throw Cancelled("the batch was cancelled");
    check_interrupt();
    const auto now = os::Clock::now();
    if (now >= start_ + next_report_) {
      log_.warn("after ", next_report_.count(), " s, still waiting for ", describe_());
      next_report_ += std::min<std::chrono::seconds>(2 * next_report_, std::chrono::minutes(1));
    }
    return now < deadline_;
  }

  void report_giving_up() const {
    log_.warn("going ahead without waiting any longer for ", describe_());
  }

 private:
  const Log& log_;
  const os::Clock::time_point start_ = os::Clock::now();
  const os::Clock::time_point deadline_;
  std::chrono::seconds next_report_{10};
  Caller caller_;
  std::function<std::string()> describe_;
};

}  // namespace kjit::engine
