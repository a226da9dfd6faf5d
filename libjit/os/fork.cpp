#include "os/fork.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "os/descriptor.h"

namespace kjit::os {

std::atomic<unsigned> forks_survived{0};

namespace {

/// A descriptor that is kept only to see whether somebody closes it.
struct Canary {
  explicit Canary(unsigned number) : generation(number) {}

  ino_t inode_now() const {
    struct stat status{};
    return ::fstat(descriptor, &status) == 0 ? status.st_ino : 0;
  }

  const unsigned generation;
  const int descriptor = Descriptor(::memfd_create("kjit-canary", MFD_CLOEXEC)).release();
  const ino_t inode = inode_now();
};

std::atomic<const Canary*> canary{nullptr};

}  // namespace

struct ForkRegistry {
  // A hook may close descriptors, so `hooks_mutex` is always taken first.
  std::mutex hooks_mutex;
  std::vector<ForkHook*> hooks;
  std::vector<ExitHook*> exit_hooks;
  std::atomic<bool> is_forking{false};
  std::atomic<int> holding_off{0};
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
    descriptor_generation();
    hooks_mutex.lock();
    is_forking = true;
    while (holding_off != 0) std::this_thread::yield();
    for (const ForkHook* hook : hooks) hook->before_();
    descriptors_mutex.lock();
  }

  void in_parent() {
    is_forking = false;
    descriptors_mutex.unlock();
    for (const ForkHook* hook : hooks) hook->after_();
    hooks_mutex.unlock();
  }

  void in_child() {
    forks_survived.fetch_add(1, std::memory_order_relaxed);
    for (const int descriptor : descriptors) ::close(descriptor);
    descriptors.clear();
    exit_hooks.clear();
    holding_off = 0;
    in_parent();
  }

  void at_exit() {
    descriptor_generation();
    const std::lock_guard lock(hooks_mutex);
    for (; !exit_hooks.empty(); exit_hooks.pop_back()) exit_hooks.back()->action_();
  }
};

void watch_forks() { ForkRegistry::get(); }

void watch_descriptors() {
  if (canary == nullptr) canary = new Canary(0);
}

unsigned descriptor_generation() {
  const Canary* const known = canary;
  if (known == nullptr) return 0;
  if (known->inode_now() == known->inode) return known->generation;
  ForkRegistry& registry = ForkRegistry::get();
  const std::scoped_lock lock(registry.hooks_mutex, registry.descriptors_mutex);
  if (canary == known) {
    registry.hooks.clear();
    registry.exit_hooks.clear();
    registry.descriptors.clear();
    abandon(canary.exchange(new Canary(known->generation + 1)));
  }
  return canary.load()->generation;
}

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

static thread_local int no_fork_depth = 0;

NoFork::NoFork() {
  if (no_fork_depth++ > 0) return;
  ForkRegistry& registry = ForkRegistry::get();
  while (++registry.holding_off, registry.is_forking) {
    --registry.holding_off;
    while (registry.is_forking) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

NoFork::~NoFork() {
  if (--no_fork_depth == 0) --ForkRegistry::get().holding_off;
}

ExitHook::ExitHook(std::function<void()> action) : action_(std::move(action)) {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.hooks_mutex);
  // Each time, so as to run ahead of the clean-up of every library that has been loaded so far.
  std::atexit([] { ForkRegistry::get().at_exit(); });
  registry.exit_hooks.push_back(this);
}

ExitHook::~ExitHook() {
  ForkRegistry& registry = ForkRegistry::get();
  const std::lock_guard lock(registry.hooks_mutex);
  std::erase(registry.exit_hooks, this);
}

}  // namespace kjit::os
