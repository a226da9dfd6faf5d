#include "os/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <vector>

namespace kjit::os {

std::atomic<unsigned> forks_survived{0};

struct ForkRegistry {
  // A hook may close descriptors, so `hooks_mutex` is always taken first.
  std::mutex hooks_mutex;
  std::vector<ForkHook*> hooks;
  std::mutex descriptors_mutex;
  std::vector<int> descriptors;

  /// Never destroyed: other threads may still use it while the process exits.
  static ForkRegistry& get() {
    static ForkRegistry* const registry = [] {
      ::pthread_atfork([] { get().prepare(); }, [] { get().in_parent(); },
                       [] { get().in_child(); });
      return new ForkRegistry;
    }();
    return *registry;
  }

  void prepare() {
    hooks_mutex.lock();
    for (const ForkHook* hook : hooks) hook->before_();
    descriptors_mutex.lock();
  }

  void in_parent() {
    descriptors_mutex.unlock();
    for (const ForkHook* hook : hooks) hook->after_();
    hooks_mutex.unlock();
  }

  void in_child() {
    forks_survived.fetch_add(1, std::memory_order_relaxed);
    for (const int descriptor : descriptors) ::close(descriptor);
    descriptors.clear();
    descriptors_mutex.unlock();
    for (const ForkHook* hook : hooks) hook->after_();
    hooks_mutex.unlock();
  }
};

void watch_forks() { ForkRegistry::get(); }

void abandon(const void* object) {
  struct Kept {
    const void* object;
    const Kept* next;
  };
  static std::atomic<const Kept*> latest{nullptr};
  if (object == nullptr) return;
  auto* const kept = new Kept{object, nullptr};
  kept->next = latest.exchange(kept);
}

void close_in_children(int descriptor) {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.descriptors_mutex);
  registry.descriptors.push_back(descriptor);
}

void stop_closing_in_children(int descriptor) {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.descriptors_mutex);
  std::erase(registry.descriptors, descriptor);
}

ForkHook::ForkHook(std::function<void()> before, std::function<void()> after)
    : before_(std::move(before)), after_(std::move(after)) {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.hooks_mutex);
  registry.hooks.push_back(this);
}

ForkHook::~ForkHook() {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.hooks_mutex);
  std::erase(registry.hooks, this);
}

}  // namespace kjit::os
