#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include "core/interrupt.h"
#include "core/log.h"
#include "os/threads.h"

namespace kjit::engine {

/// Set while the host's check for an interrupt runs, which in Python runs the signal handlers.
inline thread_local bool is_in_callback = false;

/// Whose work this is.
struct Caller {
  /// Set for a batch, whose work yields to callers that are waiting, and can be cancelled.
  const std::atomic<bool>* cancelled = nullptr;
  /// If given, set when the request is compiled rather than found.
  bool* compiled = nullptr;
  /// Asked for from inside another request's wait. That request can't go on meanwhile, and others
  /// may be waiting for what it holds, so this one waits for no claim or slot.
  bool is_nested = is_in_callback;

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

  /// Call it often, with no mutex held, since it calls the host. Returns false once the bound has
  /// passed, and throws Cancelled.
  bool goes_on() {
    if (caller_.is_background() && *caller_.cancelled) throw Cancelled("the batch was cancelled");
    ask_host();
    const auto now = os::Clock::now();
    if (now >= start_ + next_report_) {
      log_.warn("after ", next_report_.count(), " s, still waiting for ", describe_());
      next_report_ += std::min<std::chrono::seconds>(2 * next_report_, std::chrono::minutes(1));
    }
    return now < deadline_ && !caller_.is_nested;
  }

  void report_giving_up() const {
    if (!caller_.is_nested) log_.warn("going ahead without waiting any longer for ", describe_());
  }

 private:
  static void ask_host() {
    struct Restore {
      bool outer;
      ~Restore() { is_in_callback = outer; }
    };
    const Restore restore{std::exchange(is_in_callback, true)};
    check_interrupt();
  }

  const Log& log_;
  const os::Clock::time_point start_ = os::Clock::now();
  const os::Clock::time_point deadline_;
  std::chrono::seconds next_report_{10};
  Caller caller_;
  std::function<std::string()> describe_;
};

}  // namespace kjit::engine
