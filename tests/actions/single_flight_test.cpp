#include <csignal>
#include <latch>
#include <list>
#include <thread>

#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

class SingleFlight : public Sandbox {
 protected:
  /// Runs `body(i)` on that many threads, which start together.
  static void on_threads(int count, const std::function<void(int)>& body) {
    std::latch start(count);
    std::list<std::jthread> threads;
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        start.arrive_and_wait();
        EXPECT_NO_THROW(body(i));
      });
    }
  }

  std::list<Child> start_processes(int count, const std::function<std::string(int)>& file,
                                   const std::vector<std::string>& variables = {}) {
    std::list<Child> children;
    for (int i = 0; i < count; ++i) {
      children.emplace_back(std::vector<std::string>{built("bin/kcache"), "compile", file(i),
                                                     "--entry", "slow", "--target", "spirv64"},
                            variables);
    }
    return children;
  }
};

TEST_F(SingleFlight, AcrossThreads) {
  for (const bool memory_only : {false, true}) {
    config.memory_only = memory_only;
    Engine engine(config);
    on_threads(32, [&](int) { engine.compile(axpy, {float32, 1}, sm_90()); });
    EXPECT_EQ(engine.stats().compiles, 1);
    EXPECT_EQ(engine.stats().memory_hits, 31);
    EXPECT_EQ(engine.stats().workers_started, 1);
  }
}

TEST_F(SingleFlight, AcrossProcessesOnANewCache) {
  std::string file = write("slow.cu", slow_template(10).source());
  int compiled = 0;
  for (Child& child : start_processes(32, [&](int) { return file; })) {
    const Outcome outcome = child.wait();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    compiled += static_cast<int>(contains(outcome.out, "compiled"));
  }
  EXPECT_EQ(compiled, 1);
  EXPECT_EQ(Cache(config).stats().disk_hits, 31);
  EXPECT_EQ(Cache(config).stats().workers_started, 1);
}

TEST_F(SingleFlight, OnlyOneOfManyEnginesAsksACompilerForItsTargets) {
  on_threads(8, [&](int) {
    EXPECT_THROW(Engine(config).compile(axpy, {float32, 1}, Target::parse("sm_30")),
                 InvalidArgument);
  });
  EXPECT_EQ(Cache(config).stats().workers_started, 1);
}

TEST_F(SingleFlight, OtherKernelsAndHitsDoNotWait) {
  config.max_compiles = 8;
  Engine engine(config);
  const Batch endless = engine.submit({{endless_template(), {}, spirv64()}});
  ASSERT_TRUE(eventually([&] { return is_compiling(); }));
  for (int i = 0; i < 2; ++i) engine.compile(axpy, {float32, 1}, spirv64());
  EXPECT_EQ(compile(axpy, {float32, 2}, spirv64()).origin(), Origin::compiled);
  EXPECT_EQ(endless.progress().finished(), 0);
}

TEST_F(SingleFlight, AnotherTakesOverFromAProcessThatIsKilledOrStopped) {
  config.max_compiles = 1;
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const Template source = slow_template(10 + signal);
    Child holder([&] { compile(source, {}, spirv64()); });
    ASSERT_TRUE(eventually([&] { return !children_of(holder.id()).empty(); }));
    holder.signal(signal);
    EXPECT_EQ(compile(source, {}, spirv64()).origin(), Origin::compiled);
    EXPECT_THAT(warnings(), IsEmpty());
    holder.signal(SIGCONT);
    EXPECT_EQ(holder.wait().status, signal == SIGKILL ? 128 + SIGKILL : 0);
  }
  EXPECT_EQ(Cache(config).usage().entries, 2);
}

TEST_F(SingleFlight, AnErrorReachesAllWhoWaitAndIsNotRemembered) {
  const Template broken(slow_template(50).source() + "oops", "slow");
  Engine engine(config);
  on_threads(8, [&](int) {
    EXPECT_THAT(error_of<CompileError>([&] { engine.compile(broken, {}, spirv64()); }),
                Has("oops"));
  });
  EXPECT_EQ(engine.stats().failures, 1);

  std::string file = write("slow.cu", broken.source());
  for (Child& child : start_processes(4, [&](int) { return file; })) {
    EXPECT_THAT(child.wait().err, Has("oops"));
  }
  EXPECT_LE(Cache(config).stats().failures, 2);

  config.compile_timeout = 1ms;
  EXPECT_THROW(compile(slow_template(10), {}, spirv64()), CompilerFailure);
  config.compile_timeout = 10min;
  EXPECT_EQ(compile(slow_template(10), {}, spirv64()).origin(), Origin::compiled);
}

TEST_F(SingleFlight, OneLimitBoundsANodesCompiles) {
  std::list<Child> children = start_processes(
      5, [&](int i) { return write(concat(i, "/slow.cu"), slow_template(20 + i).source()); },
      {"KJIT_MAX_COMPILES=1"});
  std::size_t most = 0;
  ASSERT_TRUE(eventually([&] {
    std::vector<pid_t> workers;
    for (const Child& child : children) {
      std::ranges::copy(children_of(child.id()), std::back_inserter(workers));
    }
    // One that has just finished may still be leaving.
    std::this_thread::sleep_for(100ms);
    most = std::max(most, static_cast<std::size_t>(std::ranges::count_if(workers, is_running)));
    return std::ranges::none_of(children,
                                [](const Child& child) { return is_running(child.id()); });
  }));
  EXPECT_EQ(most, 1);
  EXPECT_EQ(Cache(config).usage().entries, 5);
}

TEST_F(SingleFlight, AWaitIsBoundedAndALongOneIsReported) {
  config.max_compiles = 8;
  Child holder([&] { compile(endless_template(), {}, spirv64()); });
  ASSERT_TRUE(eventually([&] { return is_compiling(); }));
  config.log_level = LogLevel::info;
  config.wait_timeout = 10500ms;
  config.compile_timeout = 100ms;
  EXPECT_THROW(compile(endless_template(), {}, spirv64()), CompilerFailure);
  EXPECT_THAT(warnings(), ElementsAre(Has("after 10 s", "another thread or process", "slow.cu"),
                                      Has("going ahead")));
}

TEST_F(SingleFlight, AForkedChildGoesOnCompilingAndHitting) {
  config.max_compiles = 8;
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, spirv64());
  const Batch running = engine.submit({{endless_template(), {}, spirv64()}});
  ASSERT_TRUE(eventually([&] { return is_compiling(); }));
  in_child([&] {
    EXPECT_EQ(engine.compile(axpy, {float32, 1}, spirv64()).origin(), Origin::disk);
    EXPECT_EQ(engine.compile(axpy, {float32, 2}, spirv64()).origin(), Origin::compiled);
    EXPECT_THAT(error_of<InvalidArgument>([&] { running.wait(); }), Has("after fork"));
  });
  EXPECT_EQ(engine.compile(axpy, {float32, 2}, spirv64()).origin(), Origin::disk);
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_THAT(Cache(config).verify().problems, IsEmpty());
}

}  // namespace
}  // namespace test
