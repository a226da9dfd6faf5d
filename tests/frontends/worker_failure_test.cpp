#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <future>

#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"

// When a compile fails through no fault of the kernel or the compiler, the first line says why.
namespace test {
namespace {

class WorkerFailures : public EachFrontend {
 protected:
  WorkerFailures() {
    os::make_dirs(path("tmp"));
    ::setenv("TMPDIR", path("tmp").c_str(), 1);
  }
  ~WorkerFailures() override { ::unsetenv("TMPDIR"); }

  /// Of the error, or `built`.
  static std::string first_line(const std::function<void()>& action) try {
    action();
    return "built";
  } catch (const Error& error) {
    return std::string(split(error.what(), '\n')[0]);
  }

  static void limit_descriptors(rlim_t count) {
    const rlimit limit{count, count};
    ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &limit), 0);
  }

  /// Only this process and its children see it.
  void make_temporary_folder_small() const {
    const std::string user = concat(::geteuid(), ' ', ::geteuid(), " 1");
    const std::string group = concat(::getegid(), ' ', ::getegid(), " 1");
    if (::unshare(CLONE_NEWNS) != 0) {
      ASSERT_EQ(::unshare(CLONE_NEWUSER | CLONE_NEWNS), 0) << "this needs user namespaces";
      std::ofstream("/proc/self/setgroups") << "deny";
      std::ofstream("/proc/self/uid_map") << user;
      std::ofstream("/proc/self/gid_map") << group;
    }
    ASSERT_EQ(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
    ASSERT_EQ(::mount("none", path("tmp").c_str(), "tmpfs", 0, "size=16k"), 0);
  }
};
ON_EACH_FRONTEND(WorkerFailures);

TEST_P(WorkerFailures, AKilledWorkerIsNotTheCompilersFault) {
  for (const auto& [signal, cause] : {std::pair{SIGKILL, "out of memory; lower KJIT_MAX_COMPILES"},
                                      {SIGTERM, "ended by another process"}}) {
    Engine engine(config);
    engine.compile(axpy, {float32, signal}, target);
    const pid_t worker = children_of(::getpid()).at(0);
    auto line = std::async(std::launch::async, [&] {
      return first_line([&] { engine.compile(endless_template(), {}, target); });
    });
    ASSERT_TRUE(eventually([&] { return is_compiling(); }));
    std::this_thread::sleep_for(300ms);
    const int number = signal;
    eventually([&] { return !is_running(worker) || ::kill(worker, number) != 0; });
    EXPECT_THAT(line.get(), testing::AllOf(Has(cause), Not(Has("fault"))));
  }
}

TEST_P(WorkerFailures, ACleanedTemporaryFolderCostsANewWorker) {
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, target);
  auto during =
      std::async(std::launch::async, [&] { engine.compile(slow_template(25), {}, target); });
  const auto clean = [&] {
    for (const std::string& dir : os::entries_starting(path("tmp"), "")) os::remove_tree(dir);
  };
  ASSERT_TRUE(eventually([&] { return is_compiling(); }));
  std::this_thread::sleep_for(100ms);
  clean();
  EXPECT_NO_THROW(during.get());
  engine.compile(axpy, {float32, 2}, target);
  clean();
  EXPECT_NO_THROW(engine.compile(axpy, {float32, 3}, target));
}

TEST_P(WorkerFailures, AFullTemporaryFolderIsNamedByTheCompilerThatNeedsIt) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "under a sanitizer, workers map files from that folder";
#endif
  write("ballast.h", "/*" + std::string(1 << 20, ' ') + "*/");
  const auto large =
      Template::from_file(write("k.cu", concat("#include \"ballast.h\"", axpy_source)), "axpy");
  in_child([&] {
    make_temporary_folder_small();
    Engine engine(config);
    for (const int n : {1, 2, 3}) {
      const std::string line =
          first_line([&] { EXPECT_EQ(engine.compile(large, {float32, n}, target).log(), ""); });
      EXPECT_THAT(line, target.backend() == Backend::hip ? Has(path("tmp"), "is full", "TMPDIR")
                                                         : Has("built"));
    }
    if (target.backend() != Backend::hip) {
      EXPECT_THROW(engine.compile({"oops", ""}, {}, target), CompileError);
    }
  });
}

TEST_P(WorkerFailures, HeadersNeedNoDescriptorsUnlessTheyNest) {
  std::string flat;
  for (int i = 0; i < 150; ++i) {
    flat += concat("#include \"", write(concat("flat", i, ".h"), concat("// ", i)), "\"\n");
    write(concat("nested", i, ".h"), i == 0 ? "" : concat("#include \"nested", i - 1, ".h\""));
  }
  const auto nested = Template::from_file(path("nested149.h"));
  in_child([&] {
    limit_descriptors(64);
    EXPECT_NO_THROW(compile({flat, ""}));
    EXPECT_THAT(first_line([&] { compile(nested); }),
                testing::AnyOf("built", Has("file descriptors", "ulimit -n")));
  });
}

TEST_P(WorkerFailures, TooFewDescriptorsAreNamed) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs descriptors to check a pointer";
#endif
  config.memory_only = true;
  in_child([&] {
    limit_descriptors(64);
    Engine engine(config);
    std::vector<os::Descriptor> taken;
    while (os::Descriptor file{::open("/dev/null", O_RDONLY | O_CLOEXEC)})
      taken.push_back(std::move(file));
    std::string line;
    // The same engine works once there are enough.
    for (; !taken.empty() && line != "built"; taken.pop_back()) {
      line = first_line([&] { engine.compile(axpy, {float32, 1}, target); });
      EXPECT_THAT(line, testing::AnyOf("built", Has("file descriptors", "ulimit -n")));
    }
    EXPECT_EQ(line, "built");
  });
}

TEST_P(WorkerFailures, AHeaderThatIsNotSourceTextIsNotMissing) {
  const auto source = Template::from_file(write("k.cu", "#include \"h.h\""));
  const auto line = [&] { return first_line([&] { compile(source); }); };
  write("h.h", std::string("\xff\xfei\0n\0t\0", 8));
  EXPECT_THAT(line(), Has(path("h.h"), "UTF-16", "save it as UTF-8"));
  write("h.h", std::string("\177ELF\0", 5));
  EXPECT_THAT(line(), Has(path("h.h"), "binary file"));
  ASSERT_EQ(::truncate(path("h.h").c_str(), (64 << 20) + 1), 0);
  EXPECT_THAT(line(), Has(path("h.h"), "64 MiB"));
}

TEST_P(WorkerFailures, DebuggingTakesAnyPathForTheCache) {
  write("h.h", "__device__ __noinline__ int seven(int x) { return 7 * x; }");
  const auto source = Template::from_file(
      write("k.cu", "#include \"h.h\"\n__global__ void k(int* p) { *p = seven(*p); }\n"), "k",
      {.debug = true});
  for (const char* name : {"a\"b>c", "a\\nb\\", "a\nb", "é ?\?/=,'"}) {
    config.cache_dir = path(name);
    const Binary binary = compile(source);
    const std::string folder = concat(name, "/sources/", binary.key().str(), "/source");
    // NVIDIA's assembler reads no escapes in a file's name.
    EXPECT_TRUE(contains(binary.code(), target == sm_90() ? binary.key().str() : path(folder)))
        << name;
    EXPECT_EQ(binary.log(), "");
    EXPECT_EQ(read(folder + "/h.h"), read("h.h"));
  }
}

}  // namespace
}  // namespace test
