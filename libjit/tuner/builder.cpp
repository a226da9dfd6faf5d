#include "tuner/builder.h"

#include <kjit/error.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/text.h"
#include "os/threads.h"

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
void in_parallel(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& poll) {
  struct Crew {
    std::size_t count;
    std::atomic<std::size_t> next{0};
    std::vector<std::thread> threads{};
    ~Crew() {
      next = count;
      for (std::thread& thread : threads) thread.join();
    }
  } crew{count};

  std::vector<std::future<void>> ends;
  while (ends.size() < std::min<std::size_t>(threads, count)) {
    const auto share = std::make_shared<std::packaged_task<void()>>([&] {
      for (std::size_t index = crew.next++; index < count; index = crew.next++) work(index);
    });
    ends.push_back(share->get_future());
    crew.threads.push_back(os::start_thread([share] { (*share)(); }));
  }
  for (std::future<void>& end : ends) {
    while (end.wait_for(poll_interval) != std::future_status::ready) poll();
    end.get();
  }
}

}  // namespace

std::vector<Built> build_all(Engine& engine, const Template& source,
                             const std::vector<Specialization>& specializations,
                             const Device& device, const std::optional<Target>& target,
                             unsigned threads, const std::function<void()>& poll) {
  std::vector<Built> built(specializations.size());
  if (target) {
    std::vector<Request> requests;
    requests.reserve(built.size());
    for (const Specialization& one : specializations) requests.push_back({source, one, *target});
    const Batch batch = engine.submit(std::move(requests));
    while (!batch.wait_for(poll_interval)) poll();
    for (std::size_t i = 0; i < built.size(); ++i) {
      built[i] = caught([&] {
        batch.get(i);
        return std::nullopt;
      });
    }
  }
  const auto load = [&](std::size_t i) {
    if (built[i].fault.empty()) {
      built[i] = caught([&] { return engine.kernel(source, specializations[i], device); });
    }
  };
  in_parallel(built.size(), threads, load, poll);
  return built;
}

}  // namespace kjit::tuner
