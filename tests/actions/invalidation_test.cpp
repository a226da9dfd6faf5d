#include <filesystem>
#include <future>

#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

namespace fs = std::filesystem;

struct Setting {
  const char* target;
  bool precompiled;  ///< Whether the worker holds a precompiled header of the source.
};

/// The kernel's one parameter is a struct of VALUE bytes, so a binary shows which headers made it.
class Invalidation : public Sandbox, public testing::WithParamInterface<Setting> {
 protected:
  Invalidation() {
    os::make_dirs(path("first"));
    // Large enough for NVRTC to precompile.
    write("second/ballast.h",
          GetParam().precompiled ? "/*" + std::string(1 << 20, ' ') + "*/" : "");
  }

  Template source(const std::string& folder = "") const {
    return Template::from_file(path(folder + "src/k.cu"), "k",
                               {.include_dirs = {path(folder + "first"), path(folder + "second")}});
  }

  void start_with(const std::string& includes) {
    write("src/k.cu",
          concat("#include <ballast.h>\n", includes,
                 "\nstruct S { char bytes[VALUE]; };\ntemplate <int> __global__ void k(S) {}"));
    // The third compile of a source is the first that uses its precompiled header.
    for (int other = 1; GetParam().precompiled && other <= 3; ++other) {
      engine.compile(source(), {other}, target);
    }
  }

  /// Asks again, and gives the value and whether it was compiled: `3 compiled` or `3 disk`.
  std::string ask(const std::string& folder = "") {
    engine.refresh();
    const Binary binary = engine.compile(source(folder), {0}, target);
    return concat(binary.kernels().at(0).parameters.at(0).size, ' ', name_of(binary.origin()));
  }

  const Target target = Target::parse(GetParam().target);
  Engine engine{config};
};
INSTANTIATE_TEST_SUITE_P(, Invalidation,
                         testing::Values(Setting{"sm_90", false}, Setting{"sm_90", true},
                                         Setting{"gfx90a", false}, Setting{"spirv64", false}),
                         [](const auto& info) {
                           return concat(info.param.precompiled ? "precompiled_" : "",
                                         info.param.target);
                         });

TEST_P(Invalidation, AnEditMissesAtAnyDepthAndUndoingItHits) {
  write("src/a.h", "#define NEXT(name) <sub/name.h>\n#include NEXT(b)");
  write("second/sub/b.h", "#include \"../../outside/c.h\"");
  write("outside/c.h", "#define VALUE 1");
  start_with("#include \"a.h\"");
  EXPECT_EQ(ask(), "1 compiled");
  EXPECT_EQ(ask(), "1 disk");
  write("outside/c.h", "#define VALUE 22");
  EXPECT_EQ(ask(), "22 compiled");
  write("outside/c.h", "#define VALUE 1");
  EXPECT_EQ(ask(), "1 disk");
  fs::last_write_time(path("src/a.h"), fs::file_time_type::clock::now() + 1h);
  EXPECT_EQ(ask(), "1 disk");
  EXPECT_EQ(engine.stats().misses_header, 1);
  EXPECT_EQ(engine.stats().disk_hits, 3);
}

TEST_P(Invalidation, AnEditMissesWithItsSizeAndTimeKept) {
  const std::string header = write("src/a.h", "#define VALUE 1");
  start_with("#include \"a.h\"");
  EXPECT_EQ(ask(), "1 compiled");
  // Only files that have settled are remembered by their stamps.
  ASSERT_TRUE(eventually([&] { return !os::stamp_of(header.c_str())->is_very_new(); }));
  EXPECT_EQ(ask(), "1 disk");
  const auto time = fs::last_write_time(header);
  write("src/a.h", "#define VALUE 2");
  fs::last_write_time(header, time);
  ASSERT_TRUE(eventually([&] { return !os::stamp_of(header.c_str())->is_very_new(); }));
  EXPECT_EQ(ask(), "2 compiled");
}

TEST_P(Invalidation, ANewHeaderThatIsFoundFirstMisses) {
  write("second/deep/a.h",
        "#include <cstdint>\n#if __has_include(<extra.h>)\n#define VALUE 4\n#elif "
        "!defined(VALUE)\n#define VALUE 1\n#endif");
  start_with("#include \"deep/a.h\"");
  EXPECT_EQ(ask(), "1 compiled");
  write("first/cstdint", "#define VALUE 5");
  EXPECT_EQ(ask(), "5 compiled");
  fs::remove(path("first/cstdint"));
  write("second/extra.h", "");
  EXPECT_EQ(ask(), "4 compiled");
  write("first/deep/a.h", "#define VALUE 2");
  EXPECT_EQ(ask(), "2 compiled");
  write("src/deep/a.h", "#define VALUE 3");
  EXPECT_EQ(ask(), "3 compiled");
  fs::remove_all(path("src/deep"));
  EXPECT_EQ(ask(), "2 disk");
}

TEST_P(Invalidation, ARetargetedLinkOrAnAbsoluteIncludeMisses) {
  write("v1/a.h", "#define BASE 10");
  write("v2/a.h", "#define BASE 20");
  fs::create_directory_symlink(path("v1"), path("first/current"));
  start_with(concat("#include <current/a.h>\n#include \"",
                    write("elsewhere/b.h", "#define VALUE BASE + 1"), '"'));
  EXPECT_EQ(ask(), "11 compiled");
  fs::remove(path("first/current"));
  fs::create_directory_symlink(path("v2"), path("first/current"));
  EXPECT_EQ(ask(), "21 compiled");
  write("elsewhere/b.h", "#define VALUE BASE + 2");
  EXPECT_EQ(ask(), "22 compiled");
}

TEST_P(Invalidation, AHeaderEditedDuringTheCompileIsNeverMistaken) {
  write("src/a.h", "#define VALUE 1");
  start_with("#include \"a.h\"");
  std::atomic<bool> stop{false};
  auto editor = std::async(std::launch::async, [&] {
    for (int i = 0; !stop; ++i) {
      os::replace_file(path("src/a.h"), concat("#define VALUE ", 1 + i % 2));
      std::this_thread::sleep_for(1ms);
    }
  });
  for (int i = 0; i < 6; ++i) ask();
  stop = true;
  editor.get();
  for (const char* value : {"1", "2"}) {
    write("src/a.h", concat("#define VALUE ", value));
    EXPECT_THAT(ask(), testing::StartsWith(concat(value, ' ')));
  }
}

TEST_P(Invalidation, AMovedProjectAndCacheHit) {
  write("second/a.h", "#define VALUE 7");
  start_with("#include \"a.h\"");
  EXPECT_EQ(ask(), "7 compiled");
  os::make_dirs(path("moved"));
  for (const char* folder : {"src", "first", "second"}) {
    fs::rename(path(folder), path("moved/") + folder);
  }
  EXPECT_EQ(ask("moved/"), "7 disk");

  ASSERT_EQ(Child(std::vector<std::string>{"cp", "-r", path("cache"), path("copy")}).wait().status,
            0);
  config.cache_dir = path("copy");
  EXPECT_EQ(compile(source("moved/"), {0}, target).origin(), Origin::disk);
}

TEST_P(Invalidation, ARunningEngineSeesAnEditAtRefreshOrInANewKernel) {
  write("src/a.h", "#define VALUE 1");
  start_with("#include \"a.h\"");
  const auto size = [&](int which) {
    return engine.compile(source(), {which}, target).kernels()[0].parameters[0].size;
  };
  EXPECT_EQ(size(0), 1);
  write("src/a.h", "#define VALUE 2");
  EXPECT_EQ(size(0), 1);
  EXPECT_EQ(size(9), 2);
  EXPECT_EQ(ask(), "2 compiled");
}

using Identity = EachFrontend;
ON_EACH_FRONTEND(Identity);

TEST_P(Identity, NoTimeOrPathReachesABinary) {
  write("inc/h.h", "#define WHERE __FILE__\n__device__ char header[] = __FILE__;");
  const auto source =
      Template::from_file(write("k.cu",
                                "#include <h.h>\n__global__ void k(int* p) { printf(\"<\" __DATE__ "
                                "\" \" __TIME__ \" \" __FILE__ \">%d\", header[*p]); }"),
                          "k", {.include_dirs = {path("inc")}});
  const std::string code(compile(source).code());
  EXPECT_FALSE(contains(code, "kjit-scratch") || contains(code, "comgr-"));
  // SPIR-V spells a string as one constant for each character.
  EXPECT_TRUE(target == spirv64() || contains(code, "<Jan  1 1970 00:00:00 k.cu>"));
  EXPECT_NO_THROW(
      compile({"static_assert(__DATE__[9] == '7' && __TIME__[7] == '0' && sizeof __FILE__ == 5);",
               "",
               {.name = "k.cu"}}));
}

TEST_P(Identity, OptionsMissAndTheOrderOfDefinesDoesNot) {
  const auto with = [](std::vector<std::string> options) {
    return Template(axpy_source, "axpy", {.options = std::move(options)});
  };
  compile(with({}), Specialization{float32, 1}.define("A", 1).define("B", 2));
  EXPECT_EQ(compile(with({}), Specialization{float32, 1}.define("B", 2).define("A", 1)).origin(),
            Origin::disk);
  EXPECT_EQ(
      compile(with({"--use_fast_math"}), Specialization{float32, 1}.define("A", 1).define("B", 2))
          .origin(),
      Origin::compiled);
}

TEST_P(Identity, NoVariableReachesACompiler) {
  const std::vector<const char*> names{"HIPRTC_COMPILE_OPTIONS_APPEND", "NVRTC_APPEND_FLAGS",
                                       "CCC_OVERRIDE_OPTIONS"};
  for (const char* name : names) ::setenv(name, "-DLEAKED", 1);
  ::setenv("CPATH", os::parent_dir(write("inc/leaked.h", "")).c_str(), 1);
  EXPECT_NO_THROW(
      compile({"#if defined(LEAKED) || __has_include(<leaked.h>)\n#error\n#endif", ""}));
  for (const char* name : names) ::unsetenv(name);
  ::unsetenv("CPATH");
}

TEST_P(Identity, AnotherIncludeFolderMisses) {
  const char* text = "#include <cstdint>\n#ifndef MINE\n__global__ void k() {}\n#endif";
  EXPECT_EQ(compile({text, ""}).kernels().size(), 1);
  write("inc/cstdint", "#define MINE");
  EXPECT_EQ(compile({text, "", {.include_dirs = {path("inc")}}}).kernels().size(), 0);
}

TEST_P(Identity, AnImmutableFolderIsCheckedOnce) {
  const auto source = [&](const char* folder) {
    return Template("#include <a.h>", "", {.include_dirs = {path(folder)}});
  };
  write("fixed/v1/a.h", "// 1");
  write("fixed/v2/a.h", "// 2");
  config.immutable_dirs = {path("fixed")};
  compile(source("fixed/v1"));
  EXPECT_EQ(compile(source("fixed/v1")).origin(), Origin::disk);
  write("fixed/v1/a.h", "// a broken promise");
  EXPECT_EQ(compile(source("fixed/v1")).origin(), Origin::disk);
  EXPECT_EQ(compile(source("fixed/v2")).origin(), Origin::compiled);
}

TEST_P(Identity, ASettingForcesARecompile) {
  compile(axpy, {float32, 1});
  config.recompile = true;
  Engine engine(config);
  for (int i = 0; i < 2; ++i) engine.compile(axpy, {float32, 1}, target);
  EXPECT_EQ(engine.stats().misses_forced, 1);
  EXPECT_EQ(engine.stats().compiles, 1);
  EXPECT_EQ(Cache(config).usage().entries, 1);
}

}  // namespace
}  // namespace test
