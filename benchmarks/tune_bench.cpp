#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "bench.h"
#include "support/paths.h"

// What the guided search finds in a tenth of a space, against what trying all of it finds.
namespace bench {
namespace {

constexpr long side = 1024;

struct Transposes {
  static Transposes& get() {
    static Transposes all;
    return all;
  }

  Transposes() {
    std::vector<float> numbers(side * side);
    std::iota(numbers.begin(), numbers.end(), 1);
    in.write(numbers.data(), in.bytes());
    task.space = {{"STRIP", {1, 2, 4, 8, 16}},
                  {"ROWS", {1, 2, 4, 8, 16, 32, 64, 128, 256, 512}},
                  {"COLUMNS", {16, 32, 64, 128, 256}},
                  {"ALONG_ROWS", {true, false}}};
    task.specialize = [](const Variant& v) { return Specialization{float32, v["STRIP"]}; };
    task.run = [this](const Variant& v, const Kernel& kernel, const Stream& stream) {
      kernel.launch({.grid = side / v["ROWS"] * (side / v["COLUMNS"]), .stream = stream}, in, out,
                    side, v["ROWS"], v["COLUMNS"], v["ALONG_ROWS"]);
    };
    task.outputs = {{out}};
  }

  Tuning tune(const std::string& problem, std::size_t trials) {
    out.clear();
    task.problem = problem;
    task.budget.trials = trials;
    return engine.tune(task, device);
  }

  /// Each one's shortest time, over many turns.
  std::vector<double> race(const std::vector<Variant>& variants) {
    const Stream stream = device.default_stream();
    std::vector<double> times(variants.size(), HUGE_VAL);
    for (int turn = 0; turn < 200; ++turn) {
      for (std::size_t i = 0; i < variants.size(); ++i) {
        const Kernel kernel = engine.kernel(task.source, task.specialize(variants[i]), device);
        const Event start = stream.record();
        task.run(variants[i], kernel, stream);
        times[i] = std::min(times[i], stream.record().since(start).count());
      }
    }
    return times;
  }

  const Device device = Device::open("cpu");
  const Buffer in = device.allocate(float32, side* side);
  const Buffer out = device.allocate(float32, side* side);
  const FreshCache cache;
  Engine engine{cache.config};
  TuningTask task{Template::from_file(test::source_file("examples/transpose.cu"), "transpose")};
};

/// Each repetition's search is a new problem, and so takes other variants at random.
void tune_guided(State& state) {
  static int searches = 0;
  Transposes& all = Transposes::get();
  const Tuning whole = all.tune("all", 0);
  for ([[maybe_unused]] auto _ : state) {
    std::vector<Variant> variants{all.tune(std::to_string(++searches), whole.variants / 10).best(),
                                  all.task.first_variant()};
    for (std::size_t rank = 0; rank < 5; ++rank) variants.push_back(whole.ranking[rank].variant);
    const std::vector<double> times = all.race(variants);
    const double best = std::ranges::min(times);
    state.counters["over_best"] = times[0] / best;
    state.counters["default_over_best"] = times[1] / best;
  }
  state.counters["near_best"] =
      static_cast<double>(std::ranges::count_if(whole.ranking, [&](const Trial& t) {
        return t.works() && t.time < whole.ranking[0].time * 1.1;
      }));
}

void tuned_lookup(State& state) {
  Transposes& all = Transposes::get();
  all.tune("one", 1);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(all.engine.tuned(all.task.source, "one", all.device));
  }
}

double largest(const std::vector<double>& values) { return std::ranges::max(values); }

BENCHMARK(tune_guided)
    ->Iterations(1)
    ->UseRealTime()
    ->Unit(benchmark::kSecond)
    ->ComputeStatistics("max", largest);
BENCHMARK(tuned_lookup);

const Ratio lookup("looking up a tuned variant, over a memory hit", "tuned_lookup", "memory_hit",
                   at_most, 2);

}  // namespace
}  // namespace bench
