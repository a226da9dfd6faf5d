#include "base/text.h"
#include "support/sandbox.h"

// Asking without waiting, and errors that are not compiled again.
namespace test {
namespace {

class TryKernel : public Sandbox {
 protected:
  Kernel once_ready(Engine& engine, const Template& source,
                    const Specialization& specialization = {}) {
    std::optional<Kernel> kernel;
    EXPECT_TRUE(eventually(
        [&] { return (kernel = engine.try_kernel(source, specialization, cpu)).has_value(); }));
    return kernel.value();
  }

  const Device cpu = Device::open("cpu");
  const Template seven{"__global__ void k(int* p) { *p = 7; }", "k"};
};

TEST_F(TryKernel, GivesNothingAndThenAKernelThatIsReady) {
  Engine engine(config);
  EXPECT_FALSE(engine.try_kernel(seven, {}, cpu));
  const Kernel kernel = once_ready(engine, seven);
  EXPECT_EQ(engine.stats().compiles, 1);
  EXPECT_EQ(engine.stats().misses_new, 1);
  EXPECT_EQ(engine.stats().device_builds, 1);
  const Buffer out = cpu.allocate(int32, 1);
  kernel.launch({}, out);
  EXPECT_THAT(out.to_vector<std::int32_t>(), ElementsAre(7));

  Engine later(config);
  EXPECT_TRUE(later.try_kernel(seven, {}, cpu));
  EXPECT_EQ(later.stats().workers_started, 0);
}

TEST_F(TryKernel, DoesNotWaitForTheDriversBuildOfStoredCode) {
  compile(seven, {}, spirv64());
  Engine engine(config);
  EXPECT_FALSE(engine.try_kernel(seven, {}, cpu));
  once_ready(engine, seven);
  EXPECT_EQ(engine.stats().compiles, 0);
  EXPECT_EQ(engine.stats().device_builds, 1);
}

TEST_F(TryKernel, ThrowsWhatKernelWould) {
  const Template wrong("__global__ void k() { undeclared(); }", "k");
  Engine engine(config);
  EXPECT_THAT(error_of<CompileError>([&] { once_ready(engine, wrong); }), Has("undeclared"));
  EXPECT_THROW(engine.try_kernel(wrong, {}, cpu), CompileError);
  EXPECT_EQ(engine.stats().failures, 1);

  config.compile = CompilePolicy::forbid;
  Engine strict(config);
  EXPECT_THROW(once_ready(strict, seven), CompileForbidden);
}

TEST_F(TryKernel, ServesMoreKernelsThanMemoryHolds) {
  config.memory_only = true;
  config.max_memory_entries = 1;
  Engine engine(config);
  for (const int n : {1, 2}) EXPECT_FALSE(engine.try_kernel(axpy, {float32, n}, cpu));
  for (const int n : {1, 2})
    EXPECT_THAT(once_ready(engine, axpy, {float32, n}).info().name, Has(concat(n, '>')));
}

TEST_F(TryKernel, IsCancelledWhenTheEngineEnds) {
  {
    Engine engine(config);
    EXPECT_FALSE(engine.try_kernel(endless_template(), {}, cpu));
    EXPECT_TRUE(eventually([&] { return is_compiling(); }));
  }
  EXPECT_FALSE(is_compiling());
  EXPECT_THAT(warnings(), IsEmpty());
}

using KnownErrors = EachFrontend;
ON_EACH_FRONTEND(KnownErrors);

TEST_P(KnownErrors, AreCompiledAgainOnlyAfterAChangeOrARefresh) {
  const Template source("#include <a.h>\n__global__ void k(int* p) { *p = VALUE; }", "k",
                        {.include_dirs = {path("first"), path("second")}});
  Engine engine(config);
  const auto error = [&] {
    return error_of<CompileError>([&] { engine.compile(source, {}, target); });
  };
  const auto expect_failure = [&](std::uint64_t number, const std::string& cause) {
    const std::string first = error();
    EXPECT_THAT(first, Has(cause));
    EXPECT_EQ(error(), first);
    EXPECT_EQ(engine.stats().failures, number);
  };
  expect_failure(1, "a.h");
  write("second/a.h", "#define VALUE one");
  expect_failure(2, "one");
  write("second/a.h", "#define VALUE two");
  expect_failure(3, "two");
  engine.refresh();
  expect_failure(4, "two");
  write("first/a.h", "#define VALUE 2");
  EXPECT_EQ(engine.compile(source, {}, target).origin(), Origin::compiled);
}

TEST_P(KnownErrors, LeaveOutTimeOuts) {
  config.compile_timeout = 300ms;
  Engine engine(config);
  for (int i = 0; i < 2; ++i)
    EXPECT_THROW(engine.compile(endless_template(), {}, target), CompilerFailure);
  EXPECT_EQ(engine.stats().failures, 2);
}

using Priority = Sandbox;

TEST_F(Priority, ACallerGoesAheadOfAnotherProcesssBatch) {
  constexpr int batch_size = 24;
  config.max_compiles = 1;
  const auto stored = [&] {
    int count = 0;
    Cache(config).list({.entry = "k"}, [&](const EntrySummary&) { ++count; });
    return count;
  };
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, sm_90());

  write("k.cu", "__global__ void k(float* x) { x[0] = sinf(x[1]) * V; }");
  std::string values;
  for (int i = 0; i < batch_size; ++i) values += concat(i, ',');
  const std::string manifest =
      write("m.toml",
            concat("targets = ['sm_90']\n[[kernel]]\nfile = 'k.cu'\nentry = 'k'\ndefines = { V = [",
                   values, "] }"));
  const Child batch({built("bin/kcache"), "prewarm", manifest},
                    {"KJIT_CACHE_DIR=" + config.cache_dir, "KJIT_MAX_COMPILES=1"});
  ASSERT_TRUE(eventually([&] { return stored() > 0; }));
  const int before = stored();
  engine.compile(axpy, {float32, 2}, sm_90());
  EXPECT_LT(stored() - before, batch_size / 3);
}

}  // namespace
}  // namespace test
