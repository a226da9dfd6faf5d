// A forked child has the parent's objects but none of its threads, so their locks may be held for
// good. kjit never touches them again: it sees that the generation changed, and starts afresh.
#pragma once

#include <atomic>
#include <functional>

namespace kjit::os {

extern std::atomic<unsigned> forks_survived;

/// Differs in a child from what it was in the parent, once `watch_forks` has been called.
inline unsigned fork_generation() { return forks_survived.load(std::memory_order_relaxed); }
void watch_forks();

/// A host that closes descriptors it doesn't own leaves kjit's objects as unusable as a fork does,
/// since their numbers may now be the host's. Once `watch_descriptors` has been called, that
/// changes this number, and the earlier hooks and tickers never run again.
unsigned descriptor_generation();
void watch_descriptors();

/// Keeps an object for good, on purpose, where leak checkers can still reach it.
void abandon(const void* object);

void close_in_children(int descriptor);
void stop_closing_in_children(int descriptor);

/// While it lives, `before` runs ahead of every fork, and `after` behind it in both processes.
class ForkHook {
 public:
  ForkHook(std::function<void()> before, std::function<void()> after);
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  friend struct ForkRegistry;
  std::function<void()> before_;
  std::function<void()> after_;
};

/// While one lives, a fork waits, so that the child finds no lock held inside a library that has no
/// fork handlers. For calls that don't block; they may nest.
class NoFork {
 public:
  NoFork();
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork();
};

/// While it lives, `action` runs if this process calls `exit`, but not if a child of it does.
/// The latest runs first.
class ExitHook {
 public:
  explicit ExitHook(std::function<void()> action);
  ExitHook(const ExitHook&) = delete;
  ExitHook& operator=(const ExitHook&) = delete;
  ~ExitHook();

 private:
  friend struct ForkRegistry;
  std::function<void()> action_;
};

}  // namespace kjit::os
