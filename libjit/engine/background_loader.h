// Gets kernels ready for callers that won't wait.
#pragma once

#include <deque>
#include <exception>
#include <list>
#include <unordered_map>

#include "engine/loader.h"

namespace kjit::engine {

/// Safe to share between threads. Destroying it cancels what is running.
class BackgroundLoader {
 public:
  BackgroundLoader(os::Executor& executor, actions::ActionCache& cache, Loader& loader)
      : executor_(executor), cache_(cache), loader_(loader), at_exit_([this] { stop(); }) {}
  ~BackgroundLoader() { stop(); }

  /// As `Engine::try_kernel`.
  std::optional<Kernel> try_kernel(const Template& source, const Specialization& specialization,
                                   const Device& device, const std::optional<Target>& target);
  /// Forgets the errors that nobody has come back for.
  void forget();

 private:
  struct Wanted {
    Digest key;
    Template source;
    Specialization specialization;
    Device device;
    std::optional<Target> target;
  };
  /// Empty while it is queued or running. It is kept only if asking again would not give it.
  struct Outcome {
    std::optional<Kernel> kernel;
    std::exception_ptr error;

    bool has_ended() const { return kernel || error; }
  };

  std::optional<Kernel> find_here(const Wanted& wanted);
  void work();
  Outcome load(const Wanted& wanted);
  void stop();

  os::Executor& executor_;
  actions::ActionCache& cache_;
  Loader& loader_;
  std::atomic<bool> is_stopped_{false};
  std::mutex mutex_;
  std::deque<Wanted> queue_;
  std::unordered_map<Digest, Outcome, DigestHash> outcomes_;
  unsigned working_ = 0;
  std::list<os::Task> tasks_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::engine
