#include "tuner/builder.h"

#include <kjit/error.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"

namespace kjit::tuner {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 100ms;

/// The log's first error, without the source lines that follow it.
std::string gist_of(const CompileError& error) {
  for (const std::string_view line : split(error.log(), '\n')) {
    if (contains(line, "error")) return std::string(trim(line));
  }
  return std::string(split(error.what(), '\n').front());
}

/// Other errors would befall every variant.
Built caught(const std::function<std::optional<Kernel>()>& step) try {
  return {step(), ""};
} catch (const CompileError& error) {
  return {std::nullopt, gist_of(error)};
} catch (const CompilerFailure& error) {
  return {std::nullopt, error.what(), true};
} catch (const OutOfMemory& error) {
  return {std::nullopt, error.what(), true};
} catch (const DeviceError& error) {
  return {std::nullopt, error.what()};
}

/// Calls `work` for each index below `count`.
void in_parallel(os::Executor& executor, std::size_t count, unsigned most_tasks,
                 const std::function<void(std::size_t)>& work, const std::function<void()>& poll) {
  std::atomic<std::size_t> next{0};
  std::vector<os::Task> tasks;
  try {
    while (tasks.size() < std::min<std::size_t>(most_tasks, count)) {
      tasks.push_back(executor.run([&] {
        for (std::size_t index = next++; index < count; index = next++) work(index);
      }));
    }
    for (os::Task& task : tasks) {
      while (!task.wait_for(poll_interval)) poll();
      task.get();
    }
  } catch (...) {
    next = count;
    throw;
  }
}

}  // namespace

std::vector<Built> build_all(const Services& services, const Template& source,
                             const std::vector<Specialization>& specializations,
                             const Device& device, const std::optional<Target>& target,
                             const std::function<void()>& poll) {
  std::vector<Built> built(specializations.size());
  if (target) {
    std::vector<Request> requests;
    requests.reserve(built.size());
    for (const Specialization& one : specializations) requests.push_back({source, one, *target});
    const auto batch = services.templates.submit(std::move(requests));
    while (!batch->wait_until(os::deadline_after(poll_interval))) poll();
    for (std::size_t i = 0; i < built.size(); ++i) {
      built[i] = caught([&] {
        batch->future(i).get();
        return std::nullopt;
      });
    }
  }
  const auto load = [&](std::size_t i) {
    if (built[i].fault.empty()) {
      built[i] = caught([&] { return services.loader.kernel(source, specializations[i], device); });
    }
  };
  in_parallel(services.executor, built.size(), services.cache.compile_slots(), load, poll);
  return built;
}

}  // namespace kjit::tuner
