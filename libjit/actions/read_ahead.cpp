#include "actions/read_ahead.h"

#include "actions/submission.h"

namespace kjit::actions {
namespace {

constexpr std::size_t most_sequences = 4;
constexpr std::size_t most_from_a_sequence = 256;

}  // namespace

ReadAhead::ReadAhead(const Config& config, os::Executor& executor, cache::MetadataStore& metadata,
                     ActionCache& cache)
    : config_(config), executor_(executor), cache_(cache), history_(metadata), at_exit_([this] {
        stop();
      }) {}

void ReadAhead::note(const Action& action, Digest id, std::function<std::string()> describe) {
  if (config_.read_ahead && !config_.memory_only && !action.is_listed)
    history_.note(id, action.key, std::move(describe));
}

std::optional<History::Sequence> ReadAhead::recall(const Action& missed, Digest id) {
  // Under `warn`, it would hide the misses that the user wants to hear of.
  if (!config_.read_ahead || config_.compile != CompilePolicy::allow || config_.recompile ||
      missed.is_listed) {
    return std::nullopt;
  }
  auto sequence = history_.recall(id);
  const std::lock_guard lock(mutex_);
  return sequence && !started_.contains(sequence->name) ? std::move(sequence) : std::nullopt;
}

void ReadAhead::start(History::Sequence sequence, MakeAction make, FollowUp follow_up) try {
  const std::lock_guard lock(mutex_);
  if (is_stopped_ || started_.size() == most_sequences || !started_.insert(sequence.name).second)
    return;
  tasks_.remove_if([](const os::Task& task) { return task.wait_for({}); });
  sequence.others.resize(std::min(sequence.others.size(), most_from_a_sequence));
  tasks_.push_back(executor_.run(std::bind_front(&ReadAhead::run, this, std::move(sequence),
                                                 std::move(make), std::move(follow_up))));
} catch (const std::system_error&) {
  // Out of threads: each request is served when it comes.
}

void ReadAhead::run(const History::Sequence& sequence, const MakeAction& make,
                    const FollowUp& follow_up) {
  // Whatever goes wrong will go wrong again for whoever asks, if anyone does.
  const auto quietly = [](const auto& step) {
    try {
      step();
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  };
  std::vector<std::unique_ptr<Action>> actions;
  for (const std::string& description : sequence.others) {
    quietly([&] {
      if (auto action = is_stopped_ ? nullptr : make(description))
        actions.push_back(std::move(action));
    });
  }
  for (const auto& action : actions) action->is_speculative = true;

  const std::unique_ptr<Submission> submission = cache_.submit(std::move(actions));
  for (std::size_t i = 0; i < submission->size(); ++i) {
    const std::shared_future<ResultPtr>& result = submission->future(i);
    while (!is_stopped_ &&
           result.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    }
    if (is_stopped_) return;
    if (follow_up)
      quietly(
          [&] { follow_up(result.get(), {.cancelled = &is_stopped_, .warns_when_slow = false}); });
  }
}

void ReadAhead::forget() {
  const std::lock_guard lock(mutex_);
  started_.clear();
}

void ReadAhead::stop() {
  std::list<os::Task> ending;  // They are waited for after the lock is released.
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  ending.swap(tasks_);
}

}  // namespace kjit::actions
