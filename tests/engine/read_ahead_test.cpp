#include "base/text.h"
#include "support/sandbox.h"

// What a program asked for last time is rebuilt as soon as one of its requests has gone stale.
namespace test {
namespace {

class ReadAhead : public Sandbox {
 protected:
  static constexpr int kernels = 6;

  void SetUp() override {
    set_factor("1");
    run_program(sm_90());
  }
  void set_factor(const std::string& text) { write("factor.h", "#define FACTOR " + text); }
  void run_program(const Target& target) {
    Engine engine(config);
    for (int n = 1; n <= kernels; ++n) engine.compile(source, {n}, target);
  }
  static std::size_t size_of(const Binary& binary) {
    return binary.kernels().at(0).parameters.at(0).size;
  }

  /// With one slot, read-ahead that had started would be done before a later batch is.
  std::uint64_t compiled_after_first_request(const Target& target = sm_90()) {
    config.max_compiles = 1;
    Engine engine(config);
    engine.compile(source, {1}, target);
    for (int n = 1; n <= 3; ++n) engine.submit({{axpy, {float32, n}, target}}).wait();
    return engine.stats().compiles - 4;
  }

  const Template source{R"(#include <factor.h>
template <int N> struct S { char bytes[FACTOR * N]; };
template <int N> __global__ void k(S<N>) {})",
                        "k",
                        {.include_dirs = {path("")}}};
};

TEST_F(ReadAhead, FollowsAHeadersEdit) {
  set_factor("10");
  Engine engine(config);
  engine.compile(source, {3}, sm_90());
  ASSERT_TRUE(eventually([&] { return engine.stats().compiles == kernels; }));
  for (int n = 1; n <= kernels; ++n)
    EXPECT_EQ(size_of(engine.compile(source, {n}, sm_90())), 10 * n);
  EXPECT_EQ(engine.stats().compiles, kernels);
  EXPECT_EQ(engine.stats().misses_header, 1);
}

TEST_F(ReadAhead, NeverServesWhatALaterEditOutdated) {
  set_factor("10");
  Engine engine(config);
  engine.compile(source, {1}, sm_90());
  ASSERT_TRUE(eventually([&] { return engine.stats().compiles == kernels; }));
  set_factor("20");
  EXPECT_EQ(size_of(engine.compile(source, {2}, sm_90())), 40);
}

TEST_F(ReadAhead, TellsProgramsApartThatStartAlike) {
  for (const int first : {1, 11}) {
    Engine engine(config);
    engine.compile(axpy, {float32, 1}, sm_90());
    for (int n = first; n < first + kernels; ++n) engine.compile(source, {n}, sm_90());
  }
  set_factor("10");
  Engine engine(config);
  engine.compile(source, {1}, sm_90());
  EXPECT_TRUE(eventually([&] { return engine.contains({source, {kernels}, sm_90()}); }));
}

TEST_F(ReadAhead, FollowsANewCard) {
  const Target card = Target::parse("sm_80");
  Engine engine(config);
  engine.compile(source, {1}, card);
  EXPECT_TRUE(eventually([&] { return engine.contains({source, {kernels}, card}); }));
}

TEST_F(ReadAhead, FollowsANewCompiler) {
  config.nvrtc = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
  if (Engine(config).contains({source, {1}, sm_90()}))
    config.nvrtc = downloaded("nvrtc13.5/nvidia/cu13/lib");
  Engine engine(config);
  engine.compile(source, {1}, sm_90());
  EXPECT_TRUE(eventually([&] { return engine.stats().compiles == kernels; }));
}

TEST_F(ReadAhead, TakesInTheDriversBuilds) {
  const Device cpu = Device::open("cpu");
  {
    Engine engine(config);
    for (const int n : {1, 2}) engine.kernel(source, {n}, cpu);
  }
  set_factor("10");
  Engine engine(config);
  engine.kernel(source, {1}, cpu);
  ASSERT_TRUE(eventually([&] { return engine.stats().device_builds == 2; }));
  EXPECT_TRUE(eventually([&] { return engine.try_kernel(source, {2}, cpu).has_value(); }));
  EXPECT_EQ(engine.stats().device_builds, 2);
}

TEST_F(ReadAhead, KeepsQuietAboutWhatNobodyAskedFor) {
  set_factor("(N == 2 ? -1 : 10)");
  Engine engine(config);
  engine.compile(source, {1}, sm_90());
  ASSERT_TRUE(eventually([&] { return engine.stats().compiles == kernels - 1; }));
  EXPECT_EQ(engine.stats().failures, 0);
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_THROW(engine.compile(source, {2}, sm_90()), CompileError);
}

TEST_F(ReadAhead, EndsWithItsEngine) {
  write("factor.h", R"(
template <int L, int I> struct Slow { static constexpr long v = Slow<L - 1, 2 * I>::v + Slow<L - 1, 2 * I + 1>::v; };
template <int I> struct Slow<0, I> { static constexpr long v = 1; };
#define FACTOR (Slow<N == 1 ? 1 : 28, 1>::v))");
  {
    Engine engine(config);
    engine.compile(source, {1}, sm_90());
    EXPECT_TRUE(eventually([&] { return is_compiling(); }));
  }
  EXPECT_FALSE(is_compiling());
}

TEST_F(ReadAhead, CanBeTurnedOff) {
  set_factor("10");
  config.read_ahead = false;
  EXPECT_EQ(compiled_after_first_request(), 0);
}

TEST_F(ReadAhead, NeverRunsUnderForbid) {
  set_factor("10");
  config.compile = CompilePolicy::forbid;
  Engine engine(config);
  EXPECT_THROW(engine.compile(source, {1}, sm_90()), CompileForbidden);
  EXPECT_EQ(engine.stats().workers_started, 0);
}

}  // namespace
}  // namespace test
