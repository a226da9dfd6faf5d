#include "os/threads.h"

#include <algorithm>
#include <csignal>
#include <memory>
#include <system_error>
#include <utility>

namespace kjit::os {

Clock::time_point deadline_after(std::chrono::milliseconds span) {
  return Clock::now() + std::min<std::chrono::milliseconds>(span, std::chrono::years(100));
}

std::thread start_thread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto restore = [](sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> guard(&before, restore);
  return std::thread(std::move(body));
}

void Backoff::sleep() {
  std::this_thread::sleep_for(next_);
  next_ = std::min<std::chrono::microseconds>(next_ * 3 / 2, std::chrono::milliseconds(15));
}

void Ticker::wake() {
  const std::lock_guard lock(mutex_);
  wanted_ = true;
  if (running_ || stopped_) return;
  if (thread_.joinable()) thread_.join();
  try {
    thread_ = start_thread([this] { run(); });
    running_ = true;
  } catch (const std::system_error&) {
    // Out of threads: the chore waits for the next call.
  }
}

void Ticker::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stopping_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Ticker::run() {
  std::unique_lock lock(mutex_);
  while (wanted_ && !stopping_.wait_for(lock, interval_, [this] { return stopped_; })) {
    wanted_ = false;
    lock.unlock();
    const bool again = generation_ == descriptor_generation() && chore_();
    lock.lock();
    wanted_ = wanted_ || again;
  }
  running_ = false;
}

}  // namespace kjit::os
