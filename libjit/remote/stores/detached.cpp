#include "remote/stores/detached.h"

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>

namespace kjit::remote {
namespace {

constexpr std::size_t most_threads = 64;
/// Threads that were left behind, and are still stuck. Past this many, no more are risked.
constexpr int most_stuck = 256;
std::atomic<int> stuck{0};

struct Job {
  void work() {
    std::unique_lock lock(mutex);
    while (next < count && !error && !is_abandoned) {
      const std::size_t number = next++;
      ++running;
      lock.unlock();
      std::size_t bytes = 0;
      std::exception_ptr failure;
      try {
        bytes = task(number);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --running;
      if (is_abandoned) --stuck;
      if (failure && !error) error = std::move(failure);
      deadline.note_received(bytes);
      deadline.note_reply();
    }
    if (is_over()) over.notify_one();
  }
  bool is_over() const { return running == 0 && (next == count || error); }

  const std::size_t count;
  const std::function<std::size_t(std::size_t)> task;
  Deadline deadline;

  std::mutex mutex{};
  std::condition_variable over{};
  std::size_t next = 0;
  int running = 0;
  bool is_abandoned = false;
  std::exception_ptr error{};
};

}  // namespace

void run_detached(std::size_t count, Deadline& deadline,
                  std::function<std::size_t(std::size_t)> task) {
  if (stuck >= most_stuck) throw CacheError("its file system still doesn't answer");
  const std::shared_ptr<Job> job(new Job{count, std::move(task), deadline});
  for (std::size_t i = 0; i < std::min(count, most_threads); ++i) {
    try {
      os::start_thread([job] { job->work(); }).detach();
    } catch (const std::system_error& error) {
      if (i == 0) throw CacheError(concat("can't start a thread: ", error.what()));
    }
  }

  std::unique_lock lock(job->mutex);
  try {
    while (!job->is_over()) job->over.wait_for(lock, job->deadline.next_wait());
  } catch (const Error&) {
    job->is_abandoned = true;
    stuck += job->running;
    throw;
  }
  deadline = job->deadline;
  if (job->error) std::rethrow_exception(std::exchange(job->error, nullptr));
}

}  // namespace kjit::remote
