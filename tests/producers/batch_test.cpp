#include <cmath>

#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

class Batches : public EachFrontend {
 protected:
  Batches() { config.max_compiles = 1; }

  std::vector<Request> sizes(const Template& source, int count) const {
    std::vector<Request> requests;
    for (int n = 1; n <= count; ++n) requests.push_back({source, {float32, n}, target});
    return requests;
  }

  static std::size_t programs_in(const std::vector<Binary>& binaries) {
    std::set<std::string_view> codes;
    for (const Binary& binary : binaries) codes.insert(binary.code());
    return codes.size();
  }
};
ON_EACH_FRONTEND(Batches);

TEST_P(Batches, CompileTogetherAndStoreApart) {
  compile(axpy, {float32, 3});
  std::vector<Request> requests = sizes(axpy, 8);
  requests.push_back(requests[0]);
  Engine engine(config);
  const Batch batch = engine.submit(requests);
  batch.wait();
  EXPECT_EQ(batch.progress().compiled, 7);
  EXPECT_EQ(batch.progress().cached, 2);
  EXPECT_EQ(engine.stats().misses_new, 7);
  // SPIR-V is parsed together, and then each kernel gets a module of its own.
  EXPECT_EQ(programs_in(engine.compile(requests)), target == spirv64() ? 8 : 2);

  const Binary single = compile(axpy, {float32, 6});
  EXPECT_EQ(single.origin(), Origin::disk);
  ASSERT_EQ(single.kernels().size(), 1);
  EXPECT_EQ(single.kernels()[0].name, "axpy<float, 6>");
  EXPECT_THAT(single.kernels()[0].lowered_name, Has("Li6E"));
}

TEST_P(Batches, OneBadSpecializationFailsAlone) {
  const Template source(
      "template <class T, int N> __global__ void k(T* p) { static_assert(N != 5); *p = N; }", "k");
  Engine engine(config);
  const Batch batch = engine.submit(sizes(source, 8));
  batch.wait();
  EXPECT_THAT(error_of<CompileError>([&] { batch.get(4); }), Has("float32,5"));
  EXPECT_EQ(batch.get(5).origin(), Origin::compiled);
  EXPECT_EQ(batch.progress().failed, 1);
  EXPECT_EQ(engine.stats().failures, 1);
  EXPECT_EQ(Cache(config).usage().entries, 7);
}

TEST_P(Batches, SplitForVariablesAndForCallsButNotForConstants) {
  const auto programs = [&](const std::string& helper) {
    const Template source(
        helper + "\ntemplate <class T, int N> __global__ void k(T* p) { *p = helper(*p) + N; }",
        "k");
    return programs_in(Engine(config).compile(sizes(source, 3)));
  };
  EXPECT_EQ(
      programs("__device__ int calls; __device__ float helper(float x) { return x + ++calls; }"),
      3);
  EXPECT_EQ(programs("__device__ __noinline__ float helper(float x) { return x * x; }"), 3);
  EXPECT_EQ(programs("constexpr float scale = 3; __device__ float helper(float x) { return "
                     "sinf(scale * x); }"),
            target == spirv64() ? 3 : 1);
}

TEST_P(Batches, CanBeCancelled) {
  Engine engine(config);
  const Batch batch = engine.submit({{axpy, {float32, 1}, target},
                                     {endless_template(), {}, target},
                                     {slow_template(5), {}, target}});
  batch.get(0);
  ASSERT_TRUE(eventually([&] { return contains(join(batch.progress().running), "slow.cu"); }));
  EXPECT_FALSE(batch.wait_for(50ms));
  batch.cancel();
  batch.wait();
  EXPECT_THROW(batch.get(1), Cancelled);
  EXPECT_EQ(batch.progress().cancelled, 2);
  EXPECT_EQ(engine.stats().failures, 0);
  EXPECT_EQ(Cache(config).usage().entries, 1);
}

using Batching = Sandbox;

TEST_F(Batching, HitsOnOneProgramShareItsCode) {
  config.max_compiles = 1;
  Engine(config).compile({{axpy, {float32, 1}, sm_90()}, {axpy, {float32, 2}, sm_90()}});
  Cache(config).export_bundle(path("bundle"));
  for (const Origin origin : {Origin::disk, Origin::bundle}) {
    if (origin == Origin::bundle) config.bundles = {path("bundle")};
    Engine engine(config);
    const Binary first = engine.compile(axpy, {float32, 1}, sm_90());
    const Binary second = engine.compile(axpy, {float32, 2}, sm_90());
    EXPECT_EQ(second.origin(), origin);
    EXPECT_TRUE(first.code().data() == second.code().data());
  }
}

TEST_F(Batching, WaitingCanBeInterrupted) {
  Engine engine(config);
  const Batch batch = engine.submit({{endless_template(), {}, spirv64()}});
  const Interruptible always([] { return true; });
  EXPECT_THROW(batch.wait(), Cancelled);
  EXPECT_THROW(batch.get(0), Cancelled);
  EXPECT_EQ(batch.progress().finished(), 0);
}

TEST_F(Batching, ACallerGoesAheadOfBackgroundWork) {
  config.max_compiles = 1;
  Engine engine(config);
  std::vector<Request> background;
  background.reserve(30);
  for (int i = 0; i < 30; ++i) background.push_back({slow_template(15 + i), {}, spirv64()});
  const Batch batch = engine.submit(background);
  batch.get(0);
  engine.compile(axpy, {float32, 1}, spirv64());
  engine.compile(background.back().source, {}, spirv64());
  EXPECT_LE(batch.progress().finished(), 5);
}

TEST_F(Batching, GivesTheSameResultsAsSingleBuilds) {
  const auto source = Template::from_file(source_file("examples/row_sums.cu"), "row_sums");
  const Device device = Device::open("cpu");
  std::vector<float> matrix(600);
  for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] = std::sin(static_cast<float>(i));
  std::vector<Request> requests;
  for (const int rows : {2, 3, 6}) {
    requests.push_back({source, {float32, Shape{rows, 600 / rows}}, spirv64()});
  }
  for (const int n : {1, 2, 3}) requests.push_back({axpy, {float32, n}, spirv64()});

  const auto results = [&](bool batched) {
    config.memory_only = true;
    config.max_compiles = 1;
    Engine engine(config);
    if (batched) engine.compile(requests);
    std::vector<std::vector<float>> all;
    for (const Request& request : requests) {
      const Kernel kernel = engine.kernel(request.source, request.specialization, device);
      const Buffer in = device.upload(matrix);
      const Buffer out = device.upload(std::vector<float>(2, 1));
      request.source.entry() == "axpy" ? kernel.launch({.block = 64}, 0.1F, in, out, 2)
                                       : kernel.launch({.grid = 2, .block = 64}, in, out);
      all.push_back(out.to_vector<float>());
    }
    return all;
  };
  const auto single = results(false);
  EXPECT_EQ(results(true), single);
  EXPECT_EQ(std::set(single.begin(), single.end()).size(), requests.size());
}

TEST_F(Batching, LargeHeadersArePrecompiledAndStayDependencies) {
  os::make_dirs(path("tmp"));
  ::setenv("TMPDIR", path("tmp").c_str(), 1);
  const auto source =
      Template::from_file(source_file("tests/kernels/block_reduce.cu"), "block_reduce");
  Engine engine(config);
  for (const int threads : {32, 64, 128}) engine.compile(source, {float32, threads}, sm_90());
  ::unsetenv("TMPDIR");
  EXPECT_THAT(os::entries_starting(os::entries_starting(path("tmp"), "").at(0), ""),
              testing::Contains(testing::EndsWith(".pch")));

  const Cache cache(config);
  std::set<std::size_t> counts;
  cache.list({}, [&](const EntrySummary& entry) {
    counts.insert(cache.details(entry).dependencies.size());
  });
  EXPECT_THAT(counts, ElementsAre(testing::Gt(400)));
}

TEST_F(Batching, HundredsOfValuesOfOneArgumentDrawOneWarning) {
  Engine engine(config);
  const Template source("kernel void k() {}", "k", {.name = "k.cl"});
  for (int n = 0; n < 230; ++n) {
    engine.compile(source, Specialization().define("FIXED", n % 2).define("LENGTH", n), spirv64());
  }
  EXPECT_THAT(warnings(), ElementsAre(Has("k.cl", "define LENGTH", "200 values")));
}

}  // namespace
}  // namespace test
