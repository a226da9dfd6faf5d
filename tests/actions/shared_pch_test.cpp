#include <poll.h>
#include <sys/inotify.h>

#include <filesystem>
#include <future>

#include "base/text.h"
#include "os/addresses.h"
#include "os/files.h"
#include "support/sandbox.h"
#include "support/verdict.h"

// NVRTC's precompiled headers, from one worker to the next. Each request here has a new engine.
namespace test {
namespace {

namespace fs = std::filesystem;

class SharedPch : public Sandbox {
 protected:
  void SetUp() override {
    const os::FixedAddresses fixed;
    can_share = os::has_fixed_addresses();  // Docker's seccomp filter forbids it.
    set_header("");
  }

  void set_header(const std::string& text) {
    write("include/large.h",
          concat("#pragma once\nstruct Large {};\n/*", std::string(1 << 20, ' '), "*/\n", text));
  }
  Template source(const std::string& before, const std::string& size = "SIZE") const {
    return {concat(before, "\nstruct S { char bytes[", size,
                   "]; };\ntemplate <int N> __global__ void k(S, Large) {}"),
            "k",
            {.name = "k.cu", .include_dirs = {path("include")}}};
  }
  std::vector<std::string> headers() const {
    auto files = os::entries_starting(config.cache_dir + "/pch", "");
    std::erase_if(files, [](const std::string& file) { return !file.ends_with(".pch"); });
    return files;
  }

  /// Holds the answer against that of a compile with no cache.
  void ask(const Template& code, int size) {
    const Specialization specialization = Specialization{++requests}.define("SIZE", size);
    Config alone = config;
    alone.memory_only = true;
    EXPECT_EQ(verdict_of([&] { return compile(code, specialization, sm_90()); }),
              verdict_of([&] { return Engine(alone).compile(code, specialization, sm_90()); }));
  }

  /// A worker marks the header that it loads, and rewrites its record if NVRTC turns it down.
  void expect_use(const std::function<void()>& request) {
    ASSERT_EQ(headers().size(), can_share ? 1 : 0);
    if (!can_share) return request();
    const fs::path header = headers()[0];
    const fs::path record = fs::path(header).replace_extension("record");
    const auto record_before = os::read_file(record);
    fs::last_write_time(header, fs::file_time_type::clock::now() - 1h);
    request();
    EXPECT_GT(fs::last_write_time(header), fs::file_time_type::clock::now() - 30min);
    EXPECT_EQ(os::read_file(record), record_before);
  }

  bool can_share = true;
  int requests = 0;
};

TEST_F(SharedPch, OfAWholeSourceServesOtherArguments) {
  const Template code = source("#include \"large.h\"\n#warning careful");
  ask(code, 1);
  EXPECT_THAT(headers(), IsEmpty());
  ask(code, 1);
  expect_use([&] { ask(code, 1); });
}

TEST_F(SharedPch, OfLeadingIncludesServesOtherDefinesAndSources) {
  const std::string start = "// A kernel.\n#include <large.h>  // Its types.\n";
  for (const int size : {1, 2}) ask(source(start), size);
  expect_use([&] { ask(source(start), 3); });
  expect_use([&] { ask(source(start + "#warning careful\n#include \"large.h\"", "2 * SIZE"), 4); });
  expect_use([&] { ask(source(start, "undeclared"), 5); });
}

TEST_F(SharedPch, ServesCub) {
  const Template code(
      "#include <cub/block/block_reduce.cuh>\ntemplate <int N> __global__ void k(float* x) {\n"
      "  *x = cub::BlockReduce<float, 32 * SIZE_IN_WARPS>().Sum(x[threadIdx.x]);\n}",
      "k");
  const auto build = [&](int warps) {
    compile(code, Specialization{0}.define("SIZE_IN_WARPS", warps), sm_90());
  };
  for (const int warps : {1, 2}) build(warps);
  expect_use([&] { build(3); });
}

TEST_F(SharedPch, IsNotMadeOfHeadersThatSeeTheDefines) {
  for (const char* text :
       {"#define JOIN(a, b) a##b\n#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n"
        "constexpr int BYTES = sizeof(TEXT(JOIN(SI, ZE)));",
        "#ifdef SIZE\n#define BYTES 7\n#else\n#define BYTES 9\n#endif",
        "#define JOIN(a, b) a##b\n#if JOIN(SI, ZE) == 3\n#define BYTES "
        "7\n#else\n#define BYTES 9\n#endif"}) {
    set_header(text);
    Cache(config).purge({});
    for (const int size : {1, 20, 3}) ask(source("#include <large.h>", "BYTES"), size);
    EXPECT_THAT(headers(), IsEmpty());
  }
}

TEST_F(SharedPch, IsNotUsedAfterAnEditOrWithDamage) {
  const Template code = source("#include <large.h>", "BYTES");
  set_header("#define BYTES 4");
  for (const int size : {1, 2}) ask(code, size);
  for (const std::string& header : headers()) {
    std::string bytes = os::read_file(header).value();
    std::ranges::replace(bytes, '4', '5');
    os::replace_file(header, bytes);
  }
  ask(code, 3);
  expect_use([&] { ask(code, 4); });
  set_header("#define BYTES 6");
  ask(code, 5);
}

TEST_F(SharedPch, DependsOnAHeaderThatIsEditedWhileItLoads) {
  write("include/bytes.h", "#define BYTES 4");
  write("edited.h", "#define BYTES 6");
  const Template code = source("#include <large.h>\n#include <bytes.h>", "BYTES");
  for (const int size : {1, 2}) ask(code, size);
  const auto compiled_bytes = [&] {
    const Binary binary = compile(code, Specialization{0}.define("SIZE", 3), sm_90());
    return binary.kernels().at(0).parameters.at(0).size;
  };

  // A worker opens the precompiled header once it has checked the files that went into it.
  const os::Descriptor events(::inotify_init1(IN_CLOEXEC));
  for (const std::string& header : headers())
    ::inotify_add_watch(events.get(), header.c_str(), IN_OPEN);
  auto request = std::async(std::launch::async, compiled_bytes);
  pollfd opening{.fd = events.get(), .events = POLLIN, .revents = 0};
  EXPECT_TRUE(!can_share || ::poll(&opening, 1, 60'000) == 1);
  fs::rename(path("edited.h"), path("include/bytes.h"));
  request.get();
  EXPECT_EQ(compiled_bytes(), 6);
}

TEST_F(SharedPch, IsNotMadeWhileAHeaderKeepsChanging) {
  for (const int size : {1, 2, 3}) {
    set_header(concat("// ", size));
    ask(source("#include <large.h>"), 1);
  }
  EXPECT_THAT(headers(), IsEmpty());
}

TEST_F(SharedPch, GoesWithAPurgeAndStaysOutOfASmallCache) {
  for (const int size : {1, 2}) ask(source("#include <large.h>"), size);
  const std::string others = config.cache_dir + "/pch/mine.pch";
  if (can_share) os::replace_file(others, "");
  Cache(config).purge({});
  config.max_cache_size = 1'000'000'000;
  for (const int size : {1, 2}) ask(source("#include <large.h>"), size);
  EXPECT_EQ(os::entries_starting(config.cache_dir + "/pch", ""),
            std::vector<std::string>(can_share ? 1 : 0, others));
}

}  // namespace
}  // namespace test
