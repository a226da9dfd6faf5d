#include "engine/background_loader.h"

namespace kjit::engine {

std::optional<Kernel> BackgroundLoader::try_kernel(const Template& source,
                                                   const Specialization& specialization,
                                                   const Device& device,
                                                   const std::optional<Target>& target) {
  Wanted wanted{kernel_key(source, specialization, device, target ? &*target : nullptr), source,
                specialization, device, target};
  std::unique_lock lock(mutex_);
  if (const auto known = outcomes_.find(wanted.key); known != outcomes_.end()) {
    if (!known->second.has_ended()) return std::nullopt;
    Outcome outcome = std::move(outcomes_.extract(known).mapped());
    if (outcome.error) std::rethrow_exception(outcome.error);
    return std::move(outcome.kernel);
  }
  lock.unlock();
  if (auto kernel = find_here(wanted)) return kernel;

  const unsigned slots = cache_.compile_slots();
  lock.lock();
  if (is_stopped_ || outcomes_.contains(wanted.key)) return std::nullopt;
  if (working_ < slots) {
    tasks_.remove_if([](const os::Task& task) { return task.wait_for({}); });
    try {
      tasks_.push_back(executor_.run([this] { work(); }));
      ++working_;
    } catch (const std::system_error& error) {
      if (working_ == 0) throw Error(concat("can't start a thread: ", error.what()));
    }
  }
  outcomes_[wanted.key];
  queue_.push_back(std::move(wanted));
  return std::nullopt;
}

std::optional<Kernel> BackgroundLoader::find_here(const Wanted& wanted) try {
  return loader_.kernel(wanted.source, wanted.specialization, wanted.device, wanted.target,
                        {.is_local_only = true});
} catch (const actions::WouldWait&) {
  return std::nullopt;
}

void BackgroundLoader::work() {
  std::unique_lock lock(mutex_);
  while (!queue_.empty() && !is_stopped_) {
    const Wanted wanted = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    Outcome outcome = load(wanted);
    lock.lock();
    if (outcome.has_ended()) {
      outcomes_[wanted.key] = std::move(outcome);
    } else {
      outcomes_.erase(wanted.key);
    }
  }
  --working_;
}

/// The caches know when a kernel or a compile error has gone out of date, so they keep it if they
/// can.
BackgroundLoader::Outcome BackgroundLoader::load(const Wanted& wanted) {
  Outcome outcome;
  try {
    outcome.kernel = loader_.kernel(wanted.source, wanted.specialization, wanted.device,
                                    wanted.target, {.cancelled = &is_stopped_});
  } catch (...) {
    outcome.error = std::current_exception();
  }
  try {
    return find_here(wanted) ? Outcome{} : outcome;
  } catch (const CompileError&) {
    return {};
  } catch (...) {
    return outcome;
  }
}

void BackgroundLoader::forget() {
  const std::lock_guard lock(mutex_);
  std::erase_if(outcomes_, [](const auto& known) { return known.second.has_ended(); });
}

void BackgroundLoader::stop() {
  std::list<os::Task> ending;  // They are waited for after the lock is released.
  const std::lock_guard lock(mutex_);
  is_stopped_ = true;
  ending.swap(tasks_);
}

}  // namespace kjit::engine
