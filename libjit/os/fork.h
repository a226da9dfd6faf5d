#pragma once

#include <atomic>
#include <functional>

// A forked child has the parent's objects but none of its threads, so their locks may be held for
// good. kjit never touches them again: it sees that the generation changed, and starts afresh.
namespace kjit::os {

extern std::atomic<unsigned> forks_survived;

/// Differs in a child from what it was in the parent, once `watch_forks` has been called.
inline unsigned fork_generation() { return forks_survived.load(std::memory_order_relaxed); }
void watch_forks();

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

}  // namespace kjit::os
