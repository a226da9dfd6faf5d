#pragma once

#include <kjit/batch.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <variant>
#include <vector>

#include "engine/pipeline.h"
#include "engine/together.h"
#include "os/fork.h"

namespace kjit {

/// Spreads requests over threads, each of which drives one worker at a time. Requests that differ
/// only in template arguments form chunks, which compile as one program; a chunk that can't is
/// split, until each request stands alone on the ordinary path.
class [[gnu::visibility("hidden")]] Batch::Data {
 public:
  Data(std::shared_ptr<engine::Pipeline> pipeline, std::vector<Request> requests);
  ~Data();

  bool wait_until(os::Clock::time_point deadline);
  Binary get(std::size_t index);
  Progress progress();
  void cancel() { cancelled_ = true; }
  /// A forked child has none of the threads.
  bool is_inherited() const { return generation_ != os::fork_generation(); }

 private:
  using Result = std::variant<std::monostate, Binary, std::exception_ptr>;
  struct Chunk {
    std::vector<std::size_t> members;
    /// Shared by a template's chunks: set when one of them finds that it can't be batched.
    std::shared_ptr<std::atomic<bool>> apart;
  };

  bool wait_until(os::Clock::time_point deadline, const auto& is_done);
  engine::Caller caller(bool* compiled = nullptr) const {
    return {&cancelled_, compiled, is_nested_};
  }
  void plan(unsigned threads);
  void work();
  void fetch_in_bulk();
  Chunk unfinished(const Chunk& chunk);
  void run_alone(const Chunk& chunk);
  void run_together(const Chunk& chunk);
  std::vector<engine::Member> members_of(const Chunk& chunk);
  void requeue(const Chunk& chunk, std::size_t size);
  void finish(std::size_t index, Result result, std::size_t Progress::* counter);
  std::unique_lock<std::mutex> lock();

  const std::shared_ptr<engine::Pipeline> pipeline_;
  const std::vector<Request> requests_;
  const unsigned generation_ = os::fork_generation();
  const bool is_nested_ = engine::is_in_callback;
  std::atomic<bool> cancelled_{false};
  std::once_flag fetched_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> queue_;
  std::list<std::string> running_;
  std::vector<Result> results_;
  Progress progress_;
  std::vector<std::thread> threads_;
};

}  // namespace kjit
