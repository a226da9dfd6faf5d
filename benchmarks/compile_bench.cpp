#include "bare.h"

namespace bench {
namespace {

/// A new process, so that loading the compiler counts here as it does for kjit's workers.
void cold_bare(State& state, const std::string& name) {
  for ([[maybe_unused]] auto _ : state) {
    if (!run_again({bare_loop_option, name})) state.SkipWithError("the bare loop failed");
  }
}

void cold_kjit(State& state, const std::string& name) {
  const Workload work = workload(name);
  std::vector<Request> requests;
  requests.reserve(work.specializations.size());
  for (const Specialization& specialization : work.specializations) {
    requests.push_back({work.source, specialization, work.target});
  }
  for ([[maybe_unused]] auto _ : state) {
    const FreshCache cache;
    Engine(cache.config).compile(requests);
  }
}

/// Each iteration is a new specialization, after `warm_up` others.
void compile_singly(State& state, const std::string& name, int warm_up, int step, bool is_bare) {
  const Workload work = workload(name);
  const FreshCache cache;
  Engine engine(cache.config);
  const BareCompiler bare = is_bare ? bare_compiler(work.target) : nullptr;
  int size = 0;
  const auto next = [&] {
    const Specialization specialization{float32, size += step};
    is_bare ? static_cast<void>(bare(work.source.source(), name_expression(work, specialization)))
            : static_cast<void>(engine.compile(work.source, specialization, work.target));
  };
  for (int i = 0; i < warm_up; ++i) next();
  for ([[maybe_unused]] auto _ : state) next();
}

void add(const std::string& name, int iterations, const std::function<void(State&)>& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->Iterations(iterations)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

const bool registered = [] {
  for (const std::string name : {"small_nvrtc", "small_hiprtc", "cub", "heavy"}) {
    add("cold_" + name + "_bare", 1, [=](State& state) { cold_bare(state, name); });
    add("cold_" + name, 1, [=](State& state) { cold_kjit(state, name); });
  }
  for (const bool is_bare : {false, true}) {
    const std::string suffix = is_bare ? "_bare" : "";
    add("miss" + suffix, 60,
        [=](State& state) { compile_singly(state, "small_nvrtc", 3, 1, is_bare); });
    add("single_cub" + suffix, 5,
        [=](State& state) { compile_singly(state, "cub", 2, 32, is_bare); });
  }
  return true;
}();

const Ratio miss("miss on a running worker, over bare NVRTC", "miss", "miss_bare", at_most, 1.1);
const Ratio nvrtc("speed-up: 64 small kernels, NVRTC", "cold_small_nvrtc_bare", "cold_small_nvrtc",
                  at_least, 6);
const Ratio hiprtc("speed-up: 64 small kernels, hipRTC", "cold_small_hiprtc_bare",
                   "cold_small_hiprtc", at_least, 12);
const Ratio cub("speed-up: 32 CUB block reductions", "cold_cub_bare", "cold_cub", at_least, 8);
const Ratio single("speed-up: one more CUB kernel on a warm worker", "single_cub_bare",
                   "single_cub", at_least, 4);
const Ratio heavy("speed-up: 12 heavy kernels that can't be batched", "cold_heavy_bare",
                  "cold_heavy", at_least, 1.7);

}  // namespace
}  // namespace bench
