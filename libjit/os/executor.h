// Runs an engine's background work: batches, uploads and the tuner's loads.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "os/fork.h"
#include "os/threads.h"

namespace kjit::os {

/// Work that an executor has started. Destroying it waits for the work, except in a forked child,
/// where that never ends.
class Task {
 public:
  Task() = default;
  explicit Task(std::future<void> end) : end_(std::move(end)) {}
  Task(Task&&) = default;
  Task& operator=(Task other) noexcept {
    std::swap(end_, other.end_);
    std::swap(generation_, other.generation_);
    return *this;
  }
  ~Task() {
    if (end_.valid() && generation_ == fork_generation()) end_.wait();
  }

  bool wait_for(std::chrono::milliseconds time) const {
    return end_.wait_for(time) == std::future_status::ready;
  }
  /// Waits, and throws what the work threw.
  void get() { end_.get(); }

 private:
  std::future<void> end_;
  unsigned generation_ = fork_generation();
};

/// A pool of threads that grows on demand. Tasks wait for compilers and for each other, so none is
/// ever queued behind another, and each caller bounds how many it starts. A thread that stays idle
/// ends, and a forked child starts with none.
class Executor {
 public:
  Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Waits for the tasks.
  ~Executor();

  /// Throws std::system_error if a thread is needed and can't be started.
  [[nodiscard]] Task run(std::function<void()> work);

 private:
  class Pool;
  Pool& pool();

  std::atomic<Pool*> pool_;
};

}  // namespace kjit::os
