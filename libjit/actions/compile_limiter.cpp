#include "actions/compile_limiter.h"

#include <algorithm>
#include <vector>

#include "base/finally.h"
#include "os/environment.h"
#include "os/folders.h"

namespace kjit::actions {
namespace {

using namespace std::chrono_literals;

/// What a compile with CUB or CuTe takes.
constexpr std::uint64_t memory_per_compile = 1 << 30;

}  // namespace

unsigned CompileLimiter::count() {
  std::call_once(looked_, [&] {
    count_ = config_.max_compiles;
    if (count_ != 0) return;
    const os::Allowance allowed = os::allowance();
    count_ = static_cast<unsigned>(
        std::clamp<std::uint64_t>(allowed.memory_bytes / memory_per_compile, 1, allowed.cores));
  });
  return count_;
}

CompileSlot CompileLimiter::acquire(const RequestContext& context) {
  Wait wait(log_, config_.wait_timeout, context, [&] {
    return concat("one of this node's ", count(), " compile slots (KJIT_MAX_COMPILES)");
  });
  const unsigned is_caller = context.is_background() ? 0 : 1;
  callers_waiting_ += is_caller;
  const auto done_waiting = finally([&] {
    callers_waiting_ -= is_caller;
    changed_.notify_all();
  });

  while (true) {
    const bool is_in_time = take_in_process(context, wait);
    const auto in_process = finally([this] {
      const std::lock_guard lock(mutex_);
      --taken_;
      changed_.notify_all();
    });
    if (!is_in_time) wait.report_giving_up();
    auto lease = is_in_time ? take_across_processes(context, wait) : FileLeases::Lease();
    // The lease goes first, so that the thread which this wakes finds it free.
    if (lease)
      return std::make_shared<std::pair<CompileSlot, FileLeases::Lease>>(in_process,
                                                                         std::move(*lease));
  }
}

bool CompileLimiter::take_in_process(const RequestContext& context, Wait& wait) {
  const unsigned limit = count();
  const auto is_free = [&] {
    return taken_ < limit && (!context.is_background() || callers_waiting_ == 0);
  };
  std::unique_lock lock(mutex_);
  bool in_time = true;
  while (in_time && !changed_.wait_for(lock, 20ms, is_free)) {
    lock.unlock();
    in_time = wait.poll();
    lock.lock();
  }
  ++taken_;
  return in_time;
}

/// A null lease if it goes ahead without one. Nothing if background work should make way for a
/// caller of this process.
std::optional<FileLeases::Lease> CompileLimiter::take_across_processes(
    const RequestContext& context, Wait& wait) try {
  // Not under TMPDIR, which batch systems give each job its own of.
  const std::string dir = os::user_dir_in({"/dev/shm", "/tmp"});
  if (dir.empty()) return nullptr;
  std::vector<FileLeases::Waiter> waiters;
  waiters.reserve(count());
  for (unsigned i = 0; i < count(); ++i) waiters.emplace_back(leases_, concat(dir, "/slot-", i));
  // One of the callers that wait holds this. Background work takes no slot until it is free.
  FileLeases::Waiter callers(leases_, dir + "/caller-waits");
  FileLeases::Lease is_waiting;
  for (os::Backoff backoff; true; backoff.sleep()) {
    if (context.is_background() && callers_waiting_ > 0) return std::nullopt;
    if (!context.is_background() || callers.try_acquire()) {
      for (FileLeases::Waiter& waiter : waiters) {
        if (FileLeases::Lease lease = waiter.try_acquire()) return lease;
      }
    }
    if (!context.is_background() && !is_waiting) is_waiting = callers.try_acquire();
    if (!wait.poll()) break;
  }
  wait.report_giving_up();
  return nullptr;
} catch (const os::SystemError& error) {
  log_.debug("compiling without a slot: ", error.what());
  return nullptr;
}

}  // namespace kjit::actions
