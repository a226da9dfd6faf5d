// Who is asking, and the watch that keeps each of their waits bounded, audible and interruptible.
#pragma once

#include <kjit/error.h>

#include <atomic>
#include <functional>
#include <string>
#include <utility>

#include "core/interrupt.h"
#include "core/log.h"
#include "os/threads.h"

namespace kjit::actions {

/// Set while the host's check for an interrupt runs, which in Python runs the signal handlers.
inline thread_local bool is_in_callback = false;

struct RequestContext {
  /// Set for background work, which yields to callers that are waiting, and can be cancelled.
  const std::atomic<bool>* cancelled = nullptr;
  /// If set, it is called every few milliseconds of a wait, and ends the wait by throwing.
  std::function<void()> on_wait{};
  /// Asked for from inside another request's wait. That request can't go on meanwhile, and others
  /// may be waiting for what it holds, so this one waits for no lock or slot.
  bool is_nested = is_in_callback;
  /// Unset where the caller would wait as long without kjit, and its stderr must stay its own.
  bool warns_when_slow = true;

  /// The caller wants only what is on this machine now. Anything else throws WouldWait.
  bool is_local_only = false;

  bool is_background() const { return cancelled != nullptr; }
};

struct WouldWait {};

class Wait {
 public:
  /// `describe` completes "waiting for ...".
  Wait(const Log& log, std::chrono::milliseconds bound, RequestContext context,
       std::function<std::string()> describe)
      : log_(log),
        deadline_(os::deadline_after(bound)),
        context_(std::move(context)),
        describe_(std::move(describe)) {}

  /// Call it often, with no mutex held, since it calls the host. Returns false once the bound has
  /// passed, and throws Cancelled.
  bool poll() {
    if (context_.is_background() && *context_.cancelled) throw Cancelled("the batch was cancelled");
    ask_host();
    if (context_.on_wait) context_.on_wait();
    const auto now = os::Clock::now();
    if (context_.warns_when_slow && now >= start_ + next_report_) {
      log_.warn("after ", next_report_.count(), " s, still waiting for ", describe_());
      next_report_ += std::min<std::chrono::seconds>(2 * next_report_, std::chrono::minutes(1));
    }
    return now < deadline_ && !context_.is_nested;
  }

  os::Clock::duration elapsed() const { return os::Clock::now() - start_; }

  void report_giving_up() const {
    if (!context_.is_nested) log_.warn("going ahead without waiting any longer for ", describe_());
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
  RequestContext context_;
  std::function<std::string()> describe_;
};

}  // namespace kjit::actions
