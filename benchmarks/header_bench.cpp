#include <sys/stat.h>

#include "actions/dependency_checker.h"
#include "bare.h"
#include "cache/local_cache.h"
#include "frontends/toolchain.h"
#include "os/files.h"

namespace bench {
namespace {

/// A cached CUB kernel, whose headers have been checked once before, by another engine.
struct CubKernel {
  CubKernel() {
    for (int run = 0; run < 2; ++run) {
      key = Engine(cache.config).compile(work.source, {float32, 128}, work.target).key();
    }
  }
  static CubKernel& get() {
    static CubKernel kernel;
    return kernel;
  }

  const FreshCache cache;
  const Workload work = workload("cub");
  const Log log{cache.config};
  frontends::ToolchainSearch search{Backend::cuda, cache.config.nvrtc,
                                    [](const auto&) { return Digest{}; }};
  Key key;
};

void header_stat(State& state) {
  CubKernel& kernel = CubKernel::get();
  const Cache cache(kernel.cache.config);
  std::vector<std::string> paths;
  cache.list({}, [&](const EntrySummary& entry) {
    for (const auto& dependency : cache.details(entry).dependencies) {
      for (const std::string& dir : kernel.search.at(0)->setup.include_dirs) {
        if (!dependency.content || !os::stamp_of((dir + '/' + dependency.path).c_str())) continue;
        paths.push_back(dir + '/' + dependency.path);
        break;
      }
    }
  });
  state.counters["files"] = static_cast<double>(paths.size());
  for ([[maybe_unused]] auto _ : state) {
    struct stat status{};
    for (const std::string& path : paths) benchmark::DoNotOptimize(::stat(path.c_str(), &status));
  }
}

/// What a new process does: it reads the list from the cache, and has nothing in memory.
void header_check(State& state) {
  CubKernel& kernel = CubKernel::get();
  cache::LocalCache local(kernel.cache.config, kernel.log);
  const Digest list =
      local.entries.find(kernel.key).entries.at(0).entry.toolchain_dependencies.value();
  for ([[maybe_unused]] auto _ : state) {
    if (!actions::DependencyChecker(kernel.cache.config, local.metadata)
             .are_unchanged(list, local.entries, *kernel.search.at(0), false))
      state.SkipWithError("stale");
  }
}

BENCHMARK(header_stat)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(header_check)->UseRealTime()->Unit(benchmark::kMicrosecond);

const Ratio check("checking a CUB kernel's headers, over a bare stat of each", "header_check",
                  "header_stat", at_most, 2);

}  // namespace
}  // namespace bench
