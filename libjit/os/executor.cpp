#include "os/executor.h"

#include <deque>
#include <list>
#include <utility>

namespace kjit::os {
namespace {

/// Long enough to serve a burst of uploads with one thread.
constexpr std::chrono::milliseconds longest_idle_time(100);

}  // namespace

/// The threads of one process.
class Executor::Pool {
 public:
  ~Pool() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return threads_.empty(); });
    if (last_ended_.joinable()) last_ended_.join();
  }

  bool is_inherited() const { return generation_ != fork_generation(); }

  void start(std::packaged_task<void()> task) {
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= idle_) {
      std::list<std::thread> added(1);
      added.front() = start_thread([this, self = added.begin()] { serve(self); });
      threads_.splice(threads_.end(), added);
      ++idle_;
    }
    queue_.push_back(std::move(task));
    changed_.notify_all();
  }

 private:
  void serve(std::list<std::thread>::iterator self) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait_for(lock, longest_idle_time, [&] { return !queue_.empty() || is_stopping_; });
      --idle_;
      if (queue_.empty()) break;
      std::packaged_task<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      std::exchange(task, {})();
      lock.lock();
      ++idle_;
    }
    // No thread can join itself, so each joins the one that ended before it.
    if (last_ended_.joinable()) last_ended_.join();
    last_ended_ = std::move(*self);
    threads_.erase(self);
    changed_.notify_all();
  }

  const unsigned generation_ = fork_generation();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> queue_;
  std::list<std::thread> threads_;
  std::thread last_ended_;
  std::size_t idle_ = 0;
  bool is_stopping_ = false;
};

Executor::Executor() {
  watch_forks();
  pool_ = new Pool;
}

Executor::~Executor() {
  std::unique_ptr<Pool> owned(pool_.load());
  if (owned->is_inherited()) abandon(owned.release());
}

Executor::Pool& Executor::pool() {
  Pool* current = pool_.load();
  if (!current->is_inherited()) return *current;
  auto fresh = std::make_unique<Pool>();
  if (!pool_.compare_exchange_strong(current, fresh.get())) return *current;
  abandon(current);
  return *fresh.release();
}

Task Executor::run(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  std::future<void> end = task.get_future();
  pool().start(std::move(task));
  return Task(std::move(end));
}

}  // namespace kjit::os
