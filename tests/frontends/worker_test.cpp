#include <unistd.h>

#include <csignal>
#include <thread>

#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

/// Checks at the end that no worker, entry or temporary file is left.
class Workers : public EachFrontend {
 protected:
  Workers() {
    os::make_dirs(path("tmp"));
    ::setenv("TMPDIR", path("tmp").c_str(), 1);
  }
  ~Workers() override {
    ::unsetenv("TMPDIR");
    EXPECT_THAT(children_of(::getpid()), IsEmpty());
    EXPECT_THAT(os::entries_starting(path("tmp"), ""), IsEmpty());
    EXPECT_THAT(os::entries_starting(path("cache/locks"), ""), IsEmpty());
  }

  /// The failure of a request, after which `killer` is stopped and the same engine must work.
  CompilerFailure failure_of(Engine& engine, const Template& source, std::jthread killer = {}) {
    CompilerFailure failure(CompilerFailure::Cause::crash, "it did not fail");
    try {
      engine.compile(source, {}, target);
    } catch (const CompilerFailure& error) {
      failure = error;
    }
    killer = {};
    EXPECT_EQ(Cache(config).usage().entries, 0);
    EXPECT_EQ(engine.stats().failures, 1);
    EXPECT_EQ(engine.compile(axpy, {float32, 1}, target).origin(), Origin::compiled);
    return failure;
  }
};
ON_EACH_FRONTEND(Workers);

TEST_P(Workers, ACrashIsAnError) {
  Engine engine(config);
  // A worker that dies while it prepares for the compile is replaced, so each one is aborted.
  std::jthread killer([&](const std::stop_token& stop) {
    ASSERT_TRUE(eventually([&] { return is_compiling() && !children_of(::getpid()).empty(); }));
    while (!stop.stop_requested()) {
      const auto workers = children_of(::getpid());
      std::this_thread::sleep_for(300ms);
      for (const pid_t worker : workers) {
        // LLVM's handler swallows the first signal.
        eventually([&] { return !is_running(worker) || ::kill(worker, SIGABRT) != 0; });
      }
    }
  });
  const CompilerFailure failure = failure_of(engine, endless_template(), std::move(killer));
  EXPECT_EQ(failure.cause(), CompilerFailure::Cause::crash);
  EXPECT_THAT(failure.what(), Has("slow.cu", "crashed", "Aborted"));
}

TEST_P(Workers, ADeadlineEndsACompile) {
  config.compile_timeout = 4s;
  Engine engine(config);
  const CompilerFailure failure = failure_of(engine, endless_template());
  EXPECT_EQ(failure.cause(), CompilerFailure::Cause::timeout);
  EXPECT_THAT(failure.what(), Has("timed out", "KJIT_COMPILE_TIMEOUT"));
}

TEST_P(Workers, AMemoryCapEndsACompile) {
  std::string bomb = "#define X0(x) x x x x x x x x\n";
  for (int i = 1; i < 6; ++i) {
    bomb += "#define X" + std::to_string(i) + "(x) X" + std::to_string(i - 1) + "(X" +
            std::to_string(i - 1) + "(x))\n";
  }
  config.compile_memory_limit = 700'000'000;
  Engine engine(config);
  const CompilerFailure failure = failure_of(engine, {bomb + "int a[] = {X5(+1)};", ""});
  EXPECT_EQ(failure.cause(), CompilerFailure::Cause::memory);
  EXPECT_THAT(failure.what(), Has("memory cap of 700 MB", "KJIT_COMPILE_MEMORY"));
}

TEST_P(Workers, LeaveWhenIdleAndAreReplacedWhenKilled) {
  config.worker_idle_timeout = 1s;
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, target);
  EXPECT_TRUE(eventually([] { return children_of(::getpid()).empty(); }));

  engine.compile(axpy, {float32, 2}, target);
  for (const pid_t worker : children_of(::getpid())) {
    ::kill(worker, SIGKILL);
    EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
  }
  std::this_thread::sleep_for(100ms);
  EXPECT_EQ(engine.compile(axpy, {float32, 3}, target).origin(), Origin::compiled);
  EXPECT_EQ(engine.stats().workers_started, 3);
}

TEST_P(Workers, DoNotOutliveAHostThatIsKilled) {
  Child host([&] { compile(endless_template()); });
  ASSERT_TRUE(eventually([&] { return is_compiling() && !children_of(host.id()).empty(); }));
  std::this_thread::sleep_for(300ms);
  const pid_t worker = children_of(host.id()).at(0);
  host.signal(SIGKILL);
  host.wait();
  EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
  EXPECT_EQ(kcache({"purge", "--all"}).status, 0);  // It also clears the dead host's lock.
}

TEST_P(Workers, LetTheHostExitDuringACompile) {
  config.max_compiles =
      16;  // Or, beside other tests, one might get its slot only as the host exits.
  in_child([&] {
    static Engine engine(config);
    std::thread([&] { engine.compile(endless_template(), {}, target); }).detach();
    static const Batch batch = engine.submit({{slow_template(99'999), {}, target}});
    eventually([&] { return is_compiling() && !children_of(::getpid()).empty(); });
    std::this_thread::sleep_for(300ms);
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is the test.
  });
  EXPECT_TRUE(eventually([&] { return os::entries_starting(path("tmp"), "").empty(); }));
  EXPECT_EQ(kcache({"purge", "--all"}).status, 0);
}

TEST_P(Workers, ServeAHostWithOddHabits) {
  in_child([&] {
    std::signal(SIGCHLD, SIG_IGN);
    const int report = ::dup(STDOUT_FILENO);
    for (const int standard : {0, 1, 2}) ::close(standard);
    Engine engine(config);
    engine.compile(axpy, {float32, 1}, target);
    // Were one of kjit's files there, this would damage it.
    const bool went_nowhere = ::write(1, "noise", 5) < 0 && ::write(2, "noise", 5) < 0;
    engine.compile(axpy, {float32, 2}, target);
    ::dup2(report, STDOUT_FILENO);
    EXPECT_TRUE(went_nowhere);
    EXPECT_THAT(warnings(), IsEmpty());
  });
  EXPECT_EQ(compile(axpy, {float32, 2}).origin(), Origin::disk);
}

TEST_P(Workers, NeedNoSignalHandler) {
  const auto handlers = [] {
    std::vector<sighandler_t> all;
    for (int number = 1; number < 32; ++number) {
      struct sigaction action{};
      ::sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, target);
  EXPECT_EQ(handlers(), before);
}

using Amd = Sandbox;

TEST_F(Amd, ACrashInsideClangIsContained) {
  for (const Target& target : {Target::parse("gfx90a"), spirv64()}) {
    EXPECT_THAT(error_of<CompilerFailure>(
                    [&] { compile({"#pragma clang __debug crash", ""}, {}, target); }),
                Has("crashed"));
  }
}

TEST_F(Amd, FeaturesReachTheBinary) {
  const Target target = Target::parse("gfx90a:xnack-:sramecc+");
  EXPECT_EQ(Binary::from_bytes(std::string(compile(axpy, {float32, 1}, target).code())).target(),
            target);
}

TEST_F(Amd, AWarpIs32ThreadsUnlessTheSourceIsHip) {
  const auto has_warps_of = [&](const std::string& start, const char* name, int size) {
    const std::string source = start +
                               "__global__ void k(int* p) { static_assert(warpSize == N && "
                               "sizeof(__ballot(1)) == N / 8); *p = __shfl_down(*p, 1); }";
    return compile({source, "k", {.name = name}}, Specialization().define("N", size),
                   Target::parse("gfx90a"))
               .kernels()
               .size() == 1;
  };
  EXPECT_TRUE(has_warps_of("", "k.cu", 32));
  EXPECT_TRUE(has_warps_of("", "k.hip", 64));
  EXPECT_TRUE(has_warps_of("#include <hip/hip_runtime.h>\n", "k.cu", 64));
}

}  // namespace
}  // namespace test
