#include <kjit/interrupt.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>

#include "support/on_double.h"

namespace test {
namespace {

using enum Trial::Outcome;
using Phase = TuningProgress::Phase;

// Most variants differ only at run time, since each specialization costs a device build.
constexpr const char* add_source = R"(
#include "step.h"
template <int N>
__global__ void add(float* y, int error, long spins) {
  static_assert(N != 13, "unlucky");
  volatile float* own = y + blockIdx.x * blockDim.x + threadIdx.x;
  for (long i = 0; i < spins; ++i) *own = *own;  // ptxas would remove a loop on a local variable.
  *own += STEP + error;
})";

class TuneOnDevice : public Sandbox {
 protected:
  TuneOnDevice() { write("step.h", "#define STEP 2\n"); }

  /// `HOW` picks what is special about a variant.
  TuningTask task_of(std::vector<Variant::Value> kinds) {
    const auto specialize = [](const Variant& variant) {
      return Specialization{variant.text("HOW") == "broken" ? 13 : 1};
    };
    const auto run = [this](const Variant& variant, const Kernel& kernel, const Stream& stream) {
      const std::string& how = variant.text("HOW");
      ++runs[how];
      kernel.launch({.block = how == "huge" ? 1 << 20 : 4, .stream = stream}, y,
                    how == "wrong" ? 1 : 0, how == "slow" ? spins : 0);
    };
    return {.source = Template::from_file(file, "add"),
            .problem = "four floats",
            .space = {{"HOW", std::move(kinds)}},
            .specialize = specialize,
            .run = run,
            .outputs = {{y}}};
  }

  /// By a new engine, as after a restart.
  Tuning tune(const TuningTask& task) {
    Engine engine(config);
    Tuning tuning = engine.tune(task, device);
    stats = engine.stats();
    return tuning;
  }
  std::optional<Variant> stored() const {
    return Engine(config).tuned(Template::from_file(file, "add"), "four floats", device);
  }
  static const Trial& trial_of(const Tuning& tuning, const char* how) {
    return *std::ranges::find(tuning.ranking, Variant{{"HOW", how}}, &Trial::variant);
  }

  const Device device = Device::open(value_device());
  const long spins = device.info().is_cpu ? 100'000'000 : 200'000;
  const std::string file = write("add.cu", add_source);
  const Buffer y = device.upload(std::vector<float>{1, 2, 3, 4});
  std::map<std::string, int> runs;
};

TEST_F(TuneOnDevice, RanksWhatWorksAndSaysWhyTheRestDont) {
  TuningTask task = task_of({"slow", "broken", "huge", "wrong", "plain"});
  task.default_variant = {{"HOW", "plain"}};
  Engine engine(config);
  std::vector<std::string> order;
  task.progress = [&](const TuningProgress& now) {
    if (now.latest == nullptr) return true;
    order.push_back(now.latest->variant.text("HOW"));
    EXPECT_EQ(now.done, order.size());
    EXPECT_EQ(now.total, 5);
    // The whole round was built before its first trial.
    EXPECT_EQ(engine.stats().compiles + engine.stats().failures, 2);
    return true;
  };
  EXPECT_EQ(engine.tuned(task.source, task.problem, device), std::nullopt);
  EXPECT_EQ(engine.stats().workers_started, 0);

  const Tuning tuning = engine.tune(task, device);
  EXPECT_THAT(order, ElementsAre("plain", "slow", "broken", "huge", "wrong"));
  EXPECT_EQ(tuning.best().str(), "HOW=plain");
  EXPECT_EQ(engine.tuned(task.source, task.problem, device), tuning.best());
  EXPECT_EQ(tuning.ranking[1].outcome, slow);
  EXPECT_LE(runs["slow"], 3);
  EXPECT_GT(runs["plain"], 3);
  EXPECT_EQ(trial_of(tuning, "broken").outcome, uncompilable);
  EXPECT_THAT(trial_of(tuning, "broken").reason, Has("unlucky"));
  EXPECT_EQ(trial_of(tuning, "huge").outcome, unlaunchable);
  EXPECT_THAT(trial_of(tuning, "huge").reason, Has("limit"));
  EXPECT_EQ(trial_of(tuning, "wrong").outcome, wrong);
  EXPECT_EQ(trial_of(tuning, "wrong").reason, "in output 1, element 0 is 4, not 3");
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1, 2, 3, 4));

  runs.clear();
  const Tuning again = tune(task);
  EXPECT_THAT(runs, IsEmpty());
  EXPECT_EQ(again.new_trials + stats.workers_started, 0);
  EXPECT_EQ(trial_of(again, "wrong").reason, trial_of(tuning, "wrong").reason);
  EXPECT_NEAR(again.ranking[0].time.count(), tuning.ranking[0].time.count(), 1e-9);
  EXPECT_EQ(engine.tuned(task.source, "five floats", device), std::nullopt);
}

TEST_F(TuneOnDevice, NoVariantPassesWithoutAReferenceThatTells) {
  const auto error = [&](const TuningTask& task) { return error_of<Error>([&] { tune(task); }); };
  TuningTask task = task_of({"wrong", "plain"});
  task.outputs[0].expected = device.upload(std::vector<double>{3, 4, 5, 6});
  EXPECT_THAT(tune(task).ranking, testing::Contains(testing::Field(&Trial::outcome, wrong)));
  EXPECT_EQ(stored()->str(), "HOW=plain");

  task.problem = "another";
  task.outputs[0].expected = device.upload(std::vector<int>{9, 9, 9, 9});
  EXPECT_THAT(error(task), Has("no variant", "2 tried", "is 4, not 9"));
  task.outputs[0].expected = device.upload(std::vector<int>{1, 2, 3, 4});
  EXPECT_THAT(error(task), Has("does nothing"));
  task.outputs[0].expected = y.slice(0, 3);
  EXPECT_THAT(error(task), Has("output 1 is 4 of float32", "3 of float32"));
  task.outputs = {{y, std::nullopt, HUGE_VAL}};
  EXPECT_THAT(error(task), Has("no output"));
  EXPECT_THAT(error(task_of({"huge", "plain"})), Has("HOW=huge", "gives the reference", "limit"));
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1, 2, 3, 4));
}

TEST_F(TuneOnDevice, AVariantThatFailsInALaterRunIsSkipped) {
  TuningTask task = task_of({"plain", "flaky"});
  task.run = [&, run = task.run](const Variant& variant, const Kernel& kernel,
                                 const Stream& stream) {
    run(variant, kernel, stream);
    if (runs["flaky"] == 2) throw DeviceError("a kernel trapped");
  };
  EXPECT_EQ(trial_of(tune(task), "flaky").reason, "a kernel trapped");
}

TEST_F(TuneOnDevice, AVariantWhoseCompileTimedOutIsTriedAgain) {
  TuningTask task = task_of({"plain", "late"});
  task.specialize = [](const Variant& variant) {
    return Specialization{variant.text("HOW") == "late" ? 2 : 1};
  };
  Engine(config).kernel(task.source, {1}, device);
  const auto usual = std::exchange(config.compile_timeout, 1ms);
  EXPECT_THAT(trial_of(tune(task), "late").reason, Has("timed out"));
  EXPECT_EQ(stored()->str(), "HOW=plain");
  EXPECT_EQ(tune(task).new_trials, 1);

  config.compile_timeout = usual;
  config.compile = CompilePolicy::forbid;
  EXPECT_EQ(trial_of(tune(task), "late").outcome, uncompilable);
  config.compile = CompilePolicy::allow;
  const Tuning again = tune(task);
  EXPECT_EQ(again.new_trials, 1);
  EXPECT_EQ(again.ranking.size(), 2);
  EXPECT_TRUE(trial_of(again, "late").works());
  EXPECT_EQ(tune(task).new_trials, 0);
}

TEST_F(TuneOnDevice, AStricterToleranceChecksEveryVariantAgain) {
  TuningTask task = task_of({"plain", "wrong"});
  task.outputs[0].tolerance = 0.2;
  EXPECT_TRUE(trial_of(tune(task), "wrong").works());
  task.outputs[0].tolerance = std::nullopt;
  EXPECT_EQ(trial_of(tune(task), "wrong").outcome, wrong);
}

TEST_F(TuneOnDevice, GoesOnAfterACancelOrWithALargerBudget) {
  TuningTask task = task_of({"a", "b", "c", "d", "e", "wrong"});
  task.progress = [](const TuningProgress& now) { return now.done < 2; };
  EXPECT_THROW(tune(task), Cancelled);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(stored(), std::nullopt);

  task.progress = nullptr;
  task.budget.trials = 3;
  EXPECT_EQ(tune(task).new_trials, 1);
  EXPECT_NE(stored(), std::nullopt);
  task.budget = {.time = 1ms};
  EXPECT_EQ(tune(task).new_trials, 0);
  task.budget = {.time = 1h};
  const Tuning all = tune(task);
  EXPECT_EQ(all.new_trials, 3);
  EXPECT_EQ(all.ranking.size(), all.variants);
  EXPECT_EQ(all.ranking.back().outcome, wrong);

  task.version = "another launch";
  task.budget = {.time = 1ms};
  EXPECT_EQ(tune(task).ranking.size(), 1);
  EXPECT_EQ(tune(task_of({"a", "f"})).new_trials, 2);
}

TEST_F(TuneOnDevice, ResultsTravelInBundlesUntilAnEditRetiresThem) {
  TuningTask task = task_of({"a", "b"});
  const Variant best = tune(task).best();
  Cache(config).export_bundle(path("tuned.kjit"), {.with_source = false});
  const Config home = config;

  config.cache_dir = path("elsewhere");
  config.compile = CompilePolicy::forbid;
  runs.clear();
  EXPECT_THAT(error_of<CompileForbidden>([&] { tune(task); }), Has("add", "four floats"));
  config.bundles = {path("tuned.kjit")};
  EXPECT_EQ(stored(), best);
  EXPECT_EQ(tune(task).best(), best);
  EXPECT_THAT(runs, IsEmpty());

  write("step.h", "#define STEP 3\n");
  EXPECT_EQ(stored(), std::nullopt);
  config = home;
  EXPECT_EQ(stored(), std::nullopt);
  write("step.h", "#define STEP 2\n");
  EXPECT_EQ(stored(), best);

  // An unfinished run is retired too.
  task.version = "2";
  task.progress = [](const TuningProgress& now) { return now.done < 1; };
  EXPECT_THROW(tune(task), Cancelled);
  write("step.h", "#define STEP 2 // The same code.\n");
  task.progress = nullptr;
  EXPECT_EQ(tune(task).new_trials, 2);
  write("add.cu", add_source + std::string("\n// An edit."));
  EXPECT_EQ(stored(), std::nullopt);
}

TEST_F(TuneOnDevice, ALaterResultSupersedesABundles) {
  for (const char* how : {"a", "b"}) {
    tune(task_of({how}));
    Cache(config).export_bundle(path(how));
    config.bundles.push_back(path(how));
  }
  TuningTask task = task_of({"c", "d"});
  task.budget.trials = 1;
  tune(task);
  EXPECT_EQ(stored()->str(), "HOW=c");
  EXPECT_EQ(tune(task).new_trials, 0);

  config.compile = CompilePolicy::forbid;
  task.budget = {};
  EXPECT_EQ(tune(task).best().str(), "HOW=c");
}

TEST_F(TuneOnDevice, AnotherProblemWaitsForTheDevice) {
  TuningTask first = task_of({"a"});
  TuningTask second = first;
  second.problem = "another";
  second.progress = [](const TuningProgress& now) { return now.phase != Phase::waiting; };
  int waits = 0;
  first.progress = [&](const TuningProgress& now) {
    if (now.latest == nullptr) return true;
    std::jthread([&] { EXPECT_THROW(tune(second), Cancelled); }).join();
    return ++waits > 0;
  };
  tune(first);
  EXPECT_EQ(waits, 1);
  second.progress = nullptr;
  {
    const Interruptible stop([] { return true; });
    EXPECT_THROW(tune(second), Cancelled);
  }
  EXPECT_EQ(tune(second).ranking.size(), 1);
}

TEST_F(TuneOnDevice, AMistakeInTheRunIsAnErrorAndNoVariantsFault) {
  const TuningTask right = task_of({"a", "b"});
  TuningTask task = right;
  task.run = [&](const Variant& variant, const Kernel& kernel, const Stream& stream) {
    right.run(variant, kernel, stream);
    if (variant.text("HOW") == "b") variant["BLOK"];
  };
  EXPECT_THAT(error_of<InvalidArgument>([&] { tune(task); }), Has("has no 'BLOK'"));
  task.run = [&](const Variant&, const Kernel& kernel, const Stream&) {
    kernel.launch({.block = 4}, y, 0, 0);
  };
  EXPECT_THAT(error_of<InvalidArgument>([&] { tune(task); }), Has("no work", "stream"));
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(trial_of(tune(right), "b").works());
}

TEST_F(TuneOnDevice, AnInterruptedTrialLeavesTheOutputsAsTheyWere) {
  TuningTask task = task_of({"slow"});
  static bool has_started;
  has_started = false;
  task.run = [&, run = task.run](const Variant& variant, const Kernel& kernel,
                                 const Stream& stream) {
    for (int i = 0; i < 4; ++i) run(variant, kernel, stream);
    has_started = true;
  };
  {
    const Interruptible stop([] { return has_started; });
    EXPECT_THROW(tune(task), Cancelled);
  }
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(1, 2, 3, 4));
}

class TuneOnCuda : public OnDouble {
 protected:
  TuneOnCuda() : OnDouble("cuda") {}

  TuningTask task_on(const Device& on) const {
    fake->kernels["fill"] = {sizeof(int*), [](const doubles::LaunchRecord& launch) {
                               int* out = nullptr;
                               std::memcpy(&out, launch.parameters.data(), sizeof out);
                               *out = 1;
                             }};
    const Buffer out = on.upload(std::vector<int>{0});
    return {.source = {"template <int N> __global__ void fill(int* p) { *p = N > 0; }", "fill"},
            .space = {{"N", {1, 2, 3, 4}}, {"BLOCK", {32, 2048}}},
            .specialize = [](const Variant& variant) { return Specialization{variant["N"]}; },
            .run =
                [out](const Variant& variant, const Kernel& kernel, const Stream& stream) {
                  kernel.launch({.block = variant["BLOCK"], .stream = stream}, out);
                },
            .outputs = {{out}}};
  }

  const Device device = Device::open("cuda");
};

TEST_F(TuneOnCuda, AVariantThatBreaksTheContextGetsNoOtherBlamed) {
  TuningTask task = task_on(device);
  task.space = {{"N", {1, 2, 3}}, {"BLOCK", {32}}};
  task.budget.time = 1h;  // So the default is a round of its own.
  task.progress = [&](const TuningProgress& now) {
    if (now.latest != nullptr) fake->fault = 700;
    return true;
  };
  EXPECT_THAT(error_of<DeviceError>([&] { Engine(config).tune(task, device); }), Has("restart"));
  fake->fault = 0;
  task.outputs[0].buffer.clear();
  task.progress = nullptr;
  EXPECT_THAT(Engine(config).tune(task, device).ranking,
              testing::Each(testing::Property(&Trial::works, true)));
}

TEST_F(TuneOnCuda, ACardIsLockedByWhateverNumberItHas) {
  const Device other = Device::open("cuda1");
  TuningTask first = task_on(device);
  TuningTask second = task_on(other);
  first.budget.trials = second.budget.trials = 1;
  second.progress = [](const TuningProgress& now) { return now.phase != Phase::waiting; };
  const auto waits = [&](const char* problem) {
    second.problem = problem;
    try {
      return Engine(config).tune(second, other).ranking.empty();
    } catch (const Cancelled&) {
      return true;
    }
  };
  std::vector<bool> waited;
  first.progress = [&](const TuningProgress& now) {
    if (now.latest == nullptr) return true;
    for (const char* problem : {"on the first card", "on the second"}) {
      fake->first_device = 1 - fake->first_device;
      std::jthread([&] { waited.push_back(waits(problem)); }).join();
    }
    return true;
  };
  Engine(config).tune(first, device);
  EXPECT_THAT(waited, ElementsAre(true, false));
}

TEST_F(TuneOnCuda, VariantsShareACompileAndAResultIsOneCompilers) {
  const TuningTask task = task_on(device);
  config.max_compiles = 1;
  const int loads = fake->loads;
  const Tuning tuning = Engine(config).tune(task, device);
  EXPECT_EQ(fake->loads, loads + 1);
  EXPECT_EQ(std::ranges::count(tuning.ranking, unlaunchable, &Trial::outcome), 4);

  EXPECT_EQ(Engine(config).tuned(task.source, "", device), tuning.best());
  EXPECT_EQ(Engine(config).tuned(task.source, "", Device::open("cpu")), std::nullopt);
  config.nvrtc = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
  EXPECT_EQ(Engine(config).tuned(task.source, "", device), std::nullopt);
}

}  // namespace
}  // namespace test
