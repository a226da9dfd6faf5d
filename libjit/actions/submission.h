// Many actions being resolved in the background, each with a future for its result.
#pragma once

#include <kjit/batch.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "actions/action_cache.h"

namespace kjit::actions {

/// It runs one task for each compile slot. Actions that share a batch producer form chunks, which
/// are produced together. A chunk that can't be is split, until each action stands alone.
///
/// Safe to share between threads, but of no use in a forked child. Destroying it cancels the rest.
class Submission {
 public:
  Submission(ActionCache& cache, std::vector<std::unique_ptr<Action>> actions);
  ~Submission() { cancel(); }

  std::size_t size() const { return items_.size(); }
  const std::shared_future<ResultPtr>& future(std::size_t index) const {
    return items_.at(index).future;
  }
  /// Whether every action has finished by then.
  bool wait_until(os::Clock::time_point deadline);
  Progress progress();
  void cancel() { cancelled_ = true; }

 private:
  struct Item {
    std::unique_ptr<Action> action;
    std::promise<ResultPtr> promise{};
    std::shared_future<ResultPtr> future = promise.get_future();
  };
  /// Unfinished items that one task has to itself.
  using Chunk = std::vector<Item*>;

  void plan(std::size_t tasks);
  void enqueue(const Chunk& chunk, std::size_t piece_size);
  void work();
  void fetch_in_bulk();
  void find(Chunk& chunk);
  void run_alone(Item& item);
  void run_together(Chunk chunk);
  void finish_those_with_results(Chunk& chunk);
  void finish(Item& item, std::size_t Progress::* counter, const std::exception_ptr& error = {});

  ActionCache& cache_;
  std::atomic<bool> cancelled_{false};
  RequestContext context_{&cancelled_};
  std::vector<Item> items_;
  std::once_flag fetched_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> queue_;
  std::list<std::string> running_;
  Progress progress_;
  std::vector<os::Task> tasks_;  // Last, so that they end before the rest goes.
};

}  // namespace kjit::actions
