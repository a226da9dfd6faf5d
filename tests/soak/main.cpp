#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "base/text.h"
#include "os/files.h"
#include "os/folders.h"
#include "support/child.h"
#include "support/sanitizers.h"
#include "usage.h"
#include "work.h"

// kjit-soak [DURATION] keeps one engine busy from several threads while it kills its
// workers. It fails if a result is wrong, if a kind of work never happened, or if anything that it
// holds grows.
namespace soak {
namespace {

using namespace kjit;
using namespace std::chrono_literals;

constexpr unsigned thread_count = 4;
constexpr auto tick = 500ms;
constexpr std::size_t ticks_between_kills = 8;
/// A shorter run is still warming up at its end, so only its results are checked.
constexpr auto shortest_judged = 10min;

Config small_caches(const std::string& dir) {
  const Config usual = Config::from_environment();
  return {.cache_dir = dir,
          .max_cache_size = 1'000'000,
          .max_memory_entries = 32,
          .worker_idle_timeout = 20s,
          .nvrtc = usual.nvrtc,
          .hiprtc = usual.hiprtc};
}

/// The host's other children are the linkers that PoCL runs, and it aborts if one is killed.
bool kill_a_worker(std::mt19937& random) {
  std::vector<pid_t> workers = test::children_of(::getpid());
  std::erase_if(workers, [](pid_t id) {
    return !os::file_name(os::real_path(concat("/proc/", id, "/exe"))).starts_with("kjit-worker");
  });
  return !workers.empty() && ::kill(workers[random() % workers.size()], SIGKILL) == 0;
}

/// Threads that do random work, with rests, until this ends.
class Crew {
 public:
  explicit Crew(Work& work) {
    for (unsigned seed = 0; seed < thread_count; ++seed) {
      threads_.emplace_back([&work, seed](const std::stop_token& stop) {
        for (std::mt19937 random(seed); !stop.stop_requested(); std::this_thread::sleep_for(60ms)) {
          work.step(random);
        }
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

/// Prints how often each kind of work happened, and returns whether all did.
bool report_work(const Stats& stats, const Work& work, std::uint64_t kills) {
  bool is_complete = true;
  for (const auto& [name, count] : {std::pair{"compiles", stats.compiles},
                                    {"device builds", stats.device_builds},
                                    {"memory hits", stats.memory_hits},
                                    {"disk hits", stats.disk_hits},
                                    {"launches", work.launches},
                                    {"evictions", stats.evictions},
                                    {"workers killed", kills},
                                    {"crashes reported", work.crashes}}) {
    std::printf("%-20s%10s\n", name, concat(count).c_str());
    is_complete = is_complete && count > 0;
  }
  return is_complete;
}

bool run(std::chrono::milliseconds duration) {
  const os::ScratchDir scratch;
  const auto folder = [&](const char* name) {
    os::make_dirs(scratch.path() + name);
    return scratch.path() + name;
  };
  const std::string cache_dir = folder("/cache");
  const std::string temporary_dir = folder("/tmp");
  ::setenv("TMPDIR", temporary_dir.c_str(), 1);
  ::setenv("POCL_CACHE_DIR", folder("/pocl").c_str(), 1);

  Engine engine(small_caches(cache_dir));
  Work work(engine, folder("/headers"));
  std::vector<Usage> samples;
  samples.reserve(static_cast<std::size_t>(duration / tick));
  std::uint64_t kills = 0;
  {
    const Crew crew(work);
    // Time is counted in ticks, so that a run that is suspended for a while loses none of it.
    for (std::mt19937 random;
         std::ssize(samples) < duration / tick || work.launches == 0 || kills == 0;) {
      std::this_thread::sleep_for(tick);
      samples.push_back(Usage::measure(cache_dir, temporary_dir));
      if (samples.size() % ticks_between_kills == 0 && kill_a_worker(random)) ++kills;
    }
  }
  const bool is_complete = report_work(engine.stats(), work, kills);
  const bool is_flat = report_growth(samples);
  return duration < shortest_judged || (is_complete && is_flat);
}

}  // namespace
}  // namespace soak

int main(int argc, char** argv) {
  const auto duration = kjit::parse_duration(argc > 1 ? argv[1] : "30m");
  return soak::run(std::max<std::chrono::milliseconds>(duration, 4 * soak::tick)) ? 0 : 1;
}
