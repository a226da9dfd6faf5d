#include <csignal>
#include <list>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/sandbox.h"

namespace test {
namespace {

using Json = nlohmann::json;

constexpr std::string_view manifest = R"toml([[tune]]
file = "scale.cu"
entry = "scale"
problem = "float32"
sizes = { rows = [3, 4], columns = 100 }
space = { EACH = [1, 2, 3, 4, 5], SHORT = [false, true] }
default = { EACH = 2 }
require = ["EACH != 3 && !(SHORT && EACH > 1)"]
args = ["float32"]
grid = "ceil_div(rows * columns, EACH) - SHORT"
block = 1
launch = [0.5, { count = "rows * columns" }, { count = "rows * columns" }, "rows * columns", "EACH"]
)toml";

class KcacheTune : public Sandbox {
 protected:
  KcacheTune() {
    write("scale.cu", R"(
      template <class T> __global__ void scale(T a, const T* x, T* y, int n, int each) {
        for (int i = blockIdx.x * each; i < n && i < (blockIdx.x + 1) * each; ++i) y[i] += a * x[i];
      })");
  }
  std::vector<std::string> command(std::string_view text = manifest) const {
    return {built("bin/kcache"), "tune", write("tune.toml", text), "--device", "cpu", "--json"};
  }
  Outcome with(std::string_view from, std::string_view to) const {
    EXPECT_TRUE(contains(manifest, from)) << from;
    return Child(command(replace_all(manifest, from, to))).wait();
  }
};

TEST_F(KcacheTune, ProcessesTuneOnceAndAProgramFindsTheResult) {
  const auto arguments = command();
  std::list<Child> processes;
  for (int i = 0; i < 3; ++i) processes.emplace_back(arguments);
  int trials = 0;
  Json result;
  for (Child& process : processes) {
    const Outcome outcome = process.wait();
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    ASSERT_EQ(Json::parse(outcome.out).size(), 1);  // Both sizes are in one bucket.
    result = Json::parse(outcome.out)[0];
    trials += result["new_trials"].get<int>();
  }
  EXPECT_EQ(trials, 5);
  EXPECT_EQ(result["problem"], "float32 4x128");
  EXPECT_EQ(result["ranking"][4]["variant"], Json({{"EACH", 1}, {"SHORT", true}}));
  EXPECT_THAT(result["ranking"][4]["reason"].get<std::string>(), Has("element 299"));
  EXPECT_THAT(kcache({"tune", path("tune.toml"), "-d", "cpu"}, {"KJIT_COMPILE=forbid"}).out,
              Has("scale for float32 4x128", "5 of 5 variants tried, 0 in this run", "100%",
                  "wrong: in output 1"));

  Engine engine(config);
  const Template source = Template::from_file(path("scale.cu"), "scale");
  const auto best = engine.tuned(source, problem_key("float32", {4, 99}), Device::open("cpu"));
  ASSERT_TRUE(best);
  EXPECT_EQ(result["best"]["EACH"], (*best)["EACH"]);
  engine.kernel(source, {float32}, Device::open("cpu"));
  EXPECT_EQ(engine.stats().workers_started, 0);

  EXPECT_THAT(kcache({"ls", "--entry", "scale"}).out, Has("problem=float32 4x128"));
  EXPECT_EQ(kcache({"prewarm", "--from", config.cache_dir}).err, "");
  EXPECT_EQ(kcache({"verify"}).status, 0);

  // Mistakes that only the kernel's parameters reveal.
  EXPECT_THAT(with(", \"EACH\"]\n", "]\n").err, Has("tune.toml:1", "takes 5", "has 4"));
  EXPECT_THAT(with("[0.5,", "[{ count = 1 },").err, Has("tune.toml:12", "argument 1", "a number"));
  EXPECT_THAT(with("\"EACH\"]\n", "1.5]\n").err, Has("argument 5 is int32", "an integer"));
  write("y.bin", std::string(1200, '\0'));
  EXPECT_THAT(with("columns\" }, \"", "columns\", expected = 'y.bin' }, \"").err,
              Has("no variant", "not 0"));
  EXPECT_THAT(with("\"rows * columns\" }, {", "7, file = 'y.bin' }, {").err,
              Has("1200 bytes", "7 of float32 take 28"));
}

TEST_F(KcacheTune, CompilesNothingBeforeItsTurnOnTheDevice) {
  const Device device = Device::open("cpu");
  auto arguments = command();
  arguments.emplace_back("--trials=1");
  std::string log;
  const auto while_timing = [&](const Variant&, const Kernel&, const Stream&) {
    log = Child(arguments, {"KJIT_LOG=info", "KJIT_WAIT_TIMEOUT=1s"}).wait().err;
    throw Cancelled("the device was held for long enough");
  };
  const TuningTask rival{.source = {"kernel void k() {}", "k", {.name = "k.cl"}},
                         .space = {{"N", {1}}},
                         .specialize = [](const Variant&) { return Specialization{}; },
                         .run = while_timing,
                         .outputs = {{device.upload(std::vector<int>{0})}}};
  EXPECT_THROW(Engine(config).tune(rival, device), Cancelled);
  ASSERT_THAT(log, Has("to tune on", "is not cached"));
  EXPECT_LT(log.find("to tune on"), log.find("is not cached")) << log;
}

TEST_F(KcacheTune, ArraysDefinesAndSharedMemoryReachTheKernel) {
  write("probe.cu", R"(
    #include <cuda_fp16.h>
    __device__ bool near_one(float x) { return fabsf(x) >= 0.5f && fabsf(x) <= 2; }
    __global__ void probe(const __half* h, const double* d, const int* index, const void* given,
                          int* out, int* scratch) {
      extern __shared__ int staged[];
      const int i = threadIdx.x;
      staged[i] = index[i] + static_cast<const KIND*>(given)[i];
      __syncthreads();
      out[i] += near_one(h[i]) && near_one(d[i]) && h[0] != h[1] ? staged[COUNT - 1 - i] : -1;
      scratch[i] = 1;
    })");
  write("given.bin", "\x0a\x14");
  write("out.bin", std::string_view("\x15\0\0\0\x0a\0\0\0", 8));
  const Outcome outcome = Child(command(R"([[tune]]
file = "probe.cu"
sizes = { n = 2 }
space = { KIND = "uint8", SPARE = [0, 1_000_000_000] }
defines = { KIND = "KIND", COUNT = "n * 1" }
grid = [1, 1]
block = "n"
shared = "4 * n + SPARE"
launch = [{ count = 2 }, { count = 2 }, { count = 2, fill = "indices" },
          { count = 2, dtype = "uint8", file = "given.bin" },
          { count = 2, fill = "zeros", expected = "out.bin" }, { count = 2, tolerance = inf }]
)"))
                              .wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json result = Json::parse(outcome.out)[0];
  EXPECT_EQ(result["best"], Json({{"KIND", "uint8"}, {"SPARE", 0}}));
  EXPECT_THAT(result["ranking"][1]["reason"].get<std::string>(), Has("shared memory"));

  write("out.bin", std::string_view("\x16\0\0\0\x0a\0\0\0", 8));
  EXPECT_THAT(kcache({"tune", path("tune.toml"), "-d", "cpu"}).err, Has("is 21, not 22"));
}

TEST_F(KcacheTune, AnInterruptedOrKilledRunKeepsItsTrials) {
  std::string values;
  for (int i = 6; i <= 50'000; ++i) values += concat(", ", i);
  for (const int signal : {SIGINT, SIGKILL}) {
    auto arguments =
        command(replace_all(replace_all(manifest, "4, 5]", concat("4, 5", values, ']')),
                            "problem = \"", concat("problem = \"", signal)));
    std::vector<std::string> logged{"/bin/sh", "-c", R"(exec "$@" 2>"$0")", write("log", "")};
    logged.insert(logged.end(), arguments.begin(), arguments.end());
    Child first(logged, {"KJIT_LOG=info"});
    // The wrong variant is the third.
    ASSERT_TRUE(eventually([&] { return contains(read("log"), "skipping"); }));
    first.signal(signal);
    EXPECT_EQ(first.wait().status, signal == SIGINT ? 1 : 128 + SIGKILL);

    arguments.emplace_back("--trials=2");
    const Json result = Json::parse(Child(arguments).wait().out)[0];
    EXPECT_GE(result["ranking"].size(), 2);
    EXPECT_EQ(result["new_trials"], 0);
  }
}

TEST_F(KcacheTune, MistakesInAManifestNameTheirLine) {
  const auto error = [&](std::string_view from, std::string_view to) {
    const Outcome outcome = with(from, to);
    EXPECT_EQ(outcome.status, 1) << to;
    return outcome.err;
  };
  EXPECT_THAT(error("block =", "blok ="), Has("tune.toml:11", "did you mean 'block'"));
  EXPECT_THAT(error("block = 1", ""), Has("tune.toml:1", "no block"));
  EXPECT_THAT(error("block = 1", "block = [1, 1, 1, 1]"), Has(":11", "one to three"));
  EXPECT_THAT(error("block = 1", "block = 'EACHH'"), Has(":11", "did you mean 'EACH'"));
  EXPECT_THAT(error("block = 1", "block = '(1 + 2'"), Has(":11", "expected ')' at its end"));
  EXPECT_THAT(error("block = 1", "block = '1 2'"), Has("expected an operator at '2'"));
  EXPECT_THAT(error("block = 1", "block = '1e3'"), Has("'1e3' is not"));
  EXPECT_THAT(error("block = 1", "block = '" + std::string(100'000, '(') + "'"), Has("limit"));
  EXPECT_THAT(error("block = 1", "block = 1\ntime = 0"), Has(":12", "1ms or more"));
  EXPECT_THAT(error("rows = [3, 4]", "rows = -3"), Has(":5", "from 1 up"));
  EXPECT_THAT(error("SHORT = [false, true]", "rows = 1"), Has(":6", "a size already"));
  EXPECT_THAT(error("{ EACH = 2 }", "{ EACH = 3 }"), Has("EACH=3", "constraint"));
  EXPECT_THAT(error("[\"float32\"]", "['flaot32']"), Has(":9", "did you mean 'float32'"));
  EXPECT_THAT(error("{ count = \"rows * columns\" }, {", "{ count = 'EACH' }, {"),
              Has(":12", "unknown name 'EACH'"));
  EXPECT_THAT(error("[[tune]]", concat(manifest, "[[tune]]")), Has(":13", "set `problem`"));

  EXPECT_THAT(error("EACH != 3", "1 / (EACH - 3)"), Has(":8", "divides by zero", "EACH=3"));
  EXPECT_THAT(error("EACH != 3", "9223372036854775807 + EACH"), Has(":8", "overflows"));
  EXPECT_THAT(error("EACH != 3",
                    "(2 + 3 * 4 - 1 - 1 != 12 || -7 / 2 != -3 || 7 % 4 != 3 || 0 && 1 / 0 || "
                    "ceil_div(7, 2) != 4 || ceil_div(-7, 2) != -3 || min(1, 2) >= max(1, 2))"),
              Has("allow none"));
}

}  // namespace
}  // namespace test
