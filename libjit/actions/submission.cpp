#include "actions/submission.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace kjit::actions {
namespace {

/// Past this, a compile gains little more, and every hit reads a larger shared binary.
constexpr std::size_t largest_chunk = 32;
constexpr std::size_t most_fetched_at_once = 1024;

constexpr std::size_t divide_up(std::size_t count, std::size_t by) { return (count + by - 1) / by; }

std::vector<Action*> actions_of(const auto& chunk) {
  std::vector<Action*> actions;
  actions.reserve(chunk.size());
  for (const auto* item : chunk) actions.push_back(item->action.get());
  return actions;
}

}  // namespace

Submission::Submission(ActionCache& cache, std::vector<std::unique_ptr<Action>> actions)
    : cache_(cache), progress_{.total = actions.size()} {
  items_.reserve(actions.size());
  for (std::unique_ptr<Action>& action : actions) {
    action->is_listed = true;
    items_.push_back({std::move(action)});
  }
  context_.warns_when_slow = items_.empty() || !items_[0].action->is_speculative;
  const std::size_t tasks = std::min<std::size_t>(cache.compile_slots(), items_.size());
  plan(tasks);
  try {
    while (tasks_.size() < tasks) tasks_.push_back(cache.executor_.run([this] { work(); }));
  } catch (const std::system_error& error) {
    if (tasks_.empty()) throw Error(concat("can't start a thread: ", error.what()));
  }
}

void Submission::plan(std::size_t tasks) {
  std::vector<Chunk> groups;
  std::map<const BatchProducer*, std::size_t> group_of;
  for (Item& item : items_) {
    const BatchProducer* batch = item.action->batch.get();
    const std::size_t group =
        batch != nullptr ? group_of.try_emplace(batch, groups.size()).first->second : groups.size();
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(&item);
  }
  for (const Chunk& group : std::views::reverse(groups)) {
    const auto& batch = group.front()->action->batch;
    const auto singles = std::min(batch && batch->starts_alone ? tasks : 0, group.size());
    const auto rest = group.begin() + static_cast<std::ptrdiff_t>(singles);
    // Chunks as large as leaves every task something to do, and of even sizes.
    if (const std::size_t count = group.size() - singles; count > 0) {
      const std::size_t largest = std::min(largest_chunk, divide_up(items_.size(), tasks));
      enqueue({rest, group.end()}, divide_up(count, divide_up(count, largest)));
    }
    enqueue({group.begin(), rest}, 1);
  }
}

/// Puts a chunk at the front of the queue, in pieces.
void Submission::enqueue(const Chunk& chunk, std::size_t piece_size) {
  std::vector<Chunk> pieces;
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    if (i % piece_size == 0) pieces.emplace_back();
    pieces.back().push_back(chunk[i]);
  }
  const std::lock_guard lock(mutex_);
  queue_.insert(queue_.begin(), pieces.begin(), pieces.end());
  changed_.notify_all();
}

void Submission::work() {
  if (cache_.remote_) std::call_once(fetched_, [this] { fetch_in_bulk(); });
  std::unique_lock lock(mutex_);
  while (true) {
    // A running chunk may still come back in pieces.
    changed_.wait(lock, [&] { return !queue_.empty() || running_.empty(); });
    if (queue_.empty()) return;
    Chunk chunk = std::move(queue_.front());
    queue_.pop_front();
    std::erase_if(chunk, [](const Item* item) { return item->action->status.result != nullptr; });
    if (chunk.empty()) continue;
    const Action& first = *chunk.front()->action;
    const std::size_t others = chunk.size() - 1;
    const auto shown = running_.insert(
        running_.end(), first.name() + (others > 0 ? concat(" and ", others, " more") : ""));
    lock.unlock();
    if (others == 0) {
      run_alone(*chunk.front());
    } else if (first.batch->is_off || cancelled_) {
      enqueue(chunk, 1);
    } else {
      run_together(std::move(chunk));
    }
    lock.lock();
    running_.erase(shown);
    changed_.notify_all();
  }
}

/// Chunks are small, and each would cost the remote tier's round trips again.
void Submission::fetch_in_bulk() {
  Chunk slice;
  for (Item& item : items_) {
    slice.push_back(&item);
    if (slice.size() < most_fetched_at_once && &item != &items_.back()) continue;
    if (!cancelled_) find(slice);
    slice.clear();
  }
}

/// Finishes those that a tier has, and takes them out of the chunk.
void Submission::find(Chunk& chunk) {
  try {
    cache_.tiers().find(actions_of(chunk));
  } catch (const std::exception&) {
    // Each meets the fault again on its own, if it is to blame.
  }
  finish_those_with_results(chunk);
}

void Submission::run_alone(Item& item) try {
  if (cancelled_) throw Cancelled("the batch was cancelled");
  Action& action = *item.action;
  // After an earlier miss, `get` would take the locks before it looked again.
  if (!cache_.find(action)) cache_.get(action, context_);
  if (action.batch && action.batch->rules_out_batching(*action.status.result)) {
    action.batch->is_off = true;
  }
  finish(item, action.status.was_produced ? &Progress::compiled : &Progress::cached);
} catch (const Cancelled&) {
  finish(item, &Progress::cancelled, std::current_exception());
} catch (...) {
  finish(item, &Progress::failed, std::current_exception());
}

void Submission::run_together(Chunk chunk) {
  find(chunk);
  std::size_t piece_size = 1;
  try {
    const auto has_missed = [](const Item* item) { return item->action->status.miss.has_value(); };
    if (chunk.size() > 1 && cache_.config_.compile != CompilePolicy::forbid &&
        std::ranges::all_of(chunk, has_missed) && !cache_.resolve(actions_of(chunk), context_)) {
      chunk.front()->action->batch->is_off = true;
    }
  } catch (const CompileError&) {
    piece_size = divide_up(chunk.size(), 2);  // Halving finds the few that are wrong.
  } catch (...) {
    // Each meets the fault again on its own, if it is to blame.
  }
  finish_those_with_results(chunk);
  enqueue(chunk, piece_size);
}

void Submission::finish_those_with_results(Chunk& chunk) {
  std::erase_if(chunk, [&](Item* item) {
    const Action::Status& status = item->action->status;
    if (status.result) finish(*item, status.was_produced ? &Progress::compiled : &Progress::cached);
    return status.result != nullptr;
  });
}

void Submission::finish(Item& item, std::size_t Progress::* counter,
                        const std::exception_ptr& error) {
  const std::lock_guard lock(mutex_);
  error ? item.promise.set_exception(error) : item.promise.set_value(item.action->status.result);
  ++(progress_.*counter);
  changed_.notify_all();
}

bool Submission::wait_until(os::Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return progress_.finished() == size(); });
}

Progress Submission::progress() {
  const std::lock_guard lock(mutex_);
  Progress now = progress_;
  if (now.finished() < now.total) now.running.assign(running_.begin(), running_.end());
  return now;
}

}  // namespace kjit::actions
