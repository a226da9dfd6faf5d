#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

class Prewarm : public Sandbox {
 protected:
  Prewarm() { write("project/axpy.cu", axpy_source); }

  Outcome prewarm(const std::string& manifest, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"prewarm", write("project/m.toml", manifest)});
    return kcache(arguments);
  }
  /// The requests that a manifest stands for.
  std::vector<std::string> planned(const std::string& manifest,
                                   std::vector<std::string> arguments = {}) const {
    arguments.emplace_back("--dry-run");
    const Outcome outcome = prewarm(manifest, arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::vector<std::string> lines;
    for (const std::string_view line : split(outcome.out, '\n')) {
      if (contains(line, " with ")) lines.emplace_back(line.substr(line.find(" with ") + 6));
    }
    return lines;
  }

  const std::string kernel = "[[kernel]]\nfile = \"axpy.cu\"\nentry = \"axpy\"\n";
  const std::string usual =
      "targets = [\"sm_90\", \"gfx90a\"]\n" + kernel +
      "args = [[\"float32\", \"float64\"], [1, 2, 4]]\ndefines = { BLOCK = [128, 256] }\n";
};

TEST_F(Prewarm, BuildsEveryCombinationOnce) {
  EXPECT_EQ(planned(usual).size(), 24);
  EXPECT_EQ(Cache(config).usage().entries, 0);
  EXPECT_THAT(prewarm(usual, {"--json", "-j", "2"}).out,
              Has(R"("compiled": 24)", R"("cached": 0)", R"("failed": 0)"));
  EXPECT_THAT(prewarm(usual).out, Has("0 compiled, 24 cached"));
  EXPECT_EQ(compile(axpy, Specialization{float64, 2}.define("BLOCK", 256), Target::parse("gfx90a"))
                .origin(),
            Origin::disk);

  EXPECT_EQ(kcache({"export", path("all")}).status +
                kcache({"export", path("half"), "--target", "sm_90"}).status,
            0);
  EXPECT_EQ(kcache({"verify", path("all"), "--against", path("project/m.toml")}).status, 0);
  const Outcome lacking = kcache({"verify", path("half"), "--against", path("project/m.toml")});
  EXPECT_EQ(lacking.status, 1);
  EXPECT_THAT(lacking.out,
              Has("missing: axpy in axpy.cu with float32,1,BLOCK=128 for gfx90a", "12 missing"));
}

TEST_F(Prewarm, ATemplateWithoutAnEntryIsNotTakenForBuilt) {
  EXPECT_THAT(prewarm("targets = 'spirv64'\n[[kernel]]\nfile = 'axpy.cu'").err,
              Has("needs an entry"));
  EXPECT_EQ(kcache({"verify", "--against", path("project/m.toml")}).status, 1);
}

TEST_F(Prewarm, FailsIfTheCacheCanNotKeepWhatItBuilt) {
  const std::string manifest = "targets = 'spirv64'\n" + kernel + "args = ['float32', [1, 2, 3]]";
  const auto run = [&](const std::string& variable) {
    return kcache({"prewarm", write("project/m.toml", manifest), "--json"}, {variable});
  };
  ::chmod(os::parent_dir(write("open/file", "")).c_str(), 0777);
  for (const auto& [variable, cause] : std::vector<std::pair<std::string, std::string>>{
           {"KJIT_CACHE_DIR=" + path("open"), "other users can write"},
           {"KJIT_CACHE_DIR=" + path("open/file/cache"), "can't create the folder"},
           {"KJIT_CACHE_MAX_SIZE=1K", "KJIT_CACHE_MAX_SIZE"}}) {
    const Outcome outcome = run(variable);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, Has(R"("compiled": 3)", R"("failed": 0)", R"("not_kept": 3)"));
    EXPECT_THAT(outcome.err, Has(cause, "could not keep 3 kernels"));
  }
  for (const char* variable : {"KJIT_MEMORY_ONLY=1", "KJIT_RECOMPILE=1"}) {
    const Outcome outcome = run(variable);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, Has(R"("compiled": 3)", R"("not_kept": 0)"));
  }
}

TEST_F(Prewarm, MemoryFollowsTheManifestsTextAndNotWhatItsTablesShare) {
  write("project/big.cu", concat("//", std::string(1 << 20, 'x'), axpy_source));
  std::string same_entry;
  std::string other_entries;
  for (int i = 0; i < 150; ++i) {
    same_entry += concat("[[kernel]]\nfile = 'big.cu'\nentry = 'axpy'\nargs = ['int', ", i, "]\n");
    other_entries += concat("[[kernel]]\nfile = 'big.cu'\nentry = 'axpy<int, ", i, ">'\n");
  }
  const std::string large_define =
      concat(kernel, "defines.A = '", std::string(60'000, 'x'), "'\ncombinations = [",
             join(std::vector<std::string>(2500, "'int,1'")), ']');
  // An LLVM that has no build ID is read whole, once.
  kcache({"compile", write("k.cl", "kernel void k() {}"), "--target", "spirv64"});
  in_child([&] {
    ::setenv("ASAN_OPTIONS", "quarantine_size_mb=1", 1);
    const auto peak_megabytes = [&](const std::string& manifest) {
      EXPECT_THAT(prewarm(manifest, {"-n", "-t", "spirv64", "--shard", "100/100"}).out,
                  Has(" to compile"));
      rusage usage{};
      ::getrusage(RUSAGE_CHILDREN, &usage);
      return usage.ru_maxrss / 1024;
    };
    const long least = peak_megabytes(kernel);
    for (const std::string& manifest : {same_entry, other_entries, large_define}) {
      EXPECT_LT(peak_megabytes(manifest), least + 100) << manifest.substr(0, 60);
    }
  });
}

TEST_F(Prewarm, ShardsShareOutEverything) {
  std::vector<std::string> together;
  for (const char* shard : {"1/3", "2/3", "3/3"}) {
    const std::vector<std::string> part = planned(usual, {"--shard", shard});
    EXPECT_EQ(part.size(), 8);
    together.insert(together.end(), part.begin(), part.end());
  }
  EXPECT_THAT(together, testing::UnorderedElementsAreArray(planned(usual)));
  EXPECT_EQ(prewarm(usual, {"--shard", "0/3"}).status, 2);
}

TEST_F(Prewarm, TakesManifestsAsPeopleSaveThem) {
  EXPECT_THAT(
      planned("\xef\xbb\xbf" + replace_all("targets = 'SM_90'\n" + kernel +
                                               "args = [['float', 'FP16'], 4]\ndefines.B = true",
                                           "\n", "\r\n")),
      ElementsAre("float32,4,B=true for sm_90", "FP16,4,B=true for sm_90"));
  EXPECT_THAT(planned(kernel + "defines = { B = 0.5 }\ncombinations = [['int8', [2, 3]], "
                               "'float4,1,B=2', { args = ['int', [1, 2]], defines = { C = 'x' } }]",
                      {"-t", "spirv64"}),
              ElementsAre("int8,[2,3],B=0.5 for spirv64", "float4,1,B=2 for spirv64",
                          "int32,1,B=0.5,C=x for spirv64", "int32,2,B=0.5,C=x for spirv64"));

  EXPECT_THAT(planned("targets = [9.0, 'sm80', 120]\n" + kernel + "args = ['int', 1]"),
              ElementsAre("int32,1 for sm_90", "int32,1 for sm_80", "int32,1 for sm_120"));

  write("project/inc/a.h", "#define FROM_HEADER");
  write("project/k.cu",
        "#include <a.h>\n#if !defined(FROM_HEADER) || !defined(FROM_OPTION)\n#error\n#endif");
  EXPECT_THAT(prewarm("targets = 'sm_90'\ninclude_dirs = 'inc'\n[kernel]\nfile = 'k.cu'\noptions = "
                      "['-DFROM_OPTION']")
                  .out,
              Has("1 compiled"));
}

TEST_F(Prewarm, AMistakeGetsItsLineAndASuggestion) {
  const std::string start = "targets = ['sm_90']\n" + kernel;
  const std::string thousand = "[" + join(std::vector<int>(1001, 1)) + "]";
  for (const auto& [manifest, line, message] :
       std::vector<std::tuple<std::string, int, std::string>>{
           {"target = ['sm_90']\n" + kernel, 1, "did you mean 'targets'?"},
           {"targets = ['sn_90']\n" + kernel, 1, "did you mean 'sm_90'?"},
           {start + "agrs = [1]", 5, "did you mean 'args'?"},
           {start + "args = [\n['float32',\n'flaot64'], 1]", 7, "did you mean 'float64'?"},
           {start + "args = [[], 1]", 5, "empty list"},
           {start + "defines = ['A=1']", 5, "expected a table"},
           {start + "args = [1", 5, "array"},
           {start + "include_dirs = 'nope'", 5, "no folder"},
           {"targets = 'sm_90'\n[[kernel]]\nfile = 'axpi.cu'", 3, "did you mean 'axpy.cu'?"},
           {start + "args = 'float32,4'", 5, "several arguments"},
           {"targets = 'sm_90'\n[[kernel]]\nfile = 'axpy.cu'\nargs = 1", 2, "need an entry"},
           {kernel, 1, "no targets"},
           {"version = 2\n" + start, 1, "version 1"},
           {concat(start, "args = [", join(std::vector(9, thousand)), ']'), 2,
            "more than a million"}}) {
    const Outcome outcome = prewarm(manifest);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, Has(concat("m.toml:", line, ':'), message));
  }
}

TEST_F(Prewarm, GoesOnPastFailuresAndListsThem) {
  const Outcome outcome =
      prewarm("targets = 'sm_90'\n" + kernel + "args = [['float32', 'void', 'int8'], [1, 2]]");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, Has("failed: axpy in axpy.cu with void,2 for sm_90",
                               "4 compiled, 0 cached, 2 failed"));
  EXPECT_THAT(outcome.err, Has("can't compile axpy in axpy.cu with void,1",
                               "the template doesn't take these arguments"));
}

TEST_F(Prewarm, ShowsProgressAndResumesAfterAnInterruption) {
  write("project/slow.cu", endless_template().source());
  const std::string quick = "targets = 'spirv64'\n" + kernel + "args = ['float32', 1]\n";
  const std::string manifest = write("project/long.toml", quick + "[[kernel]]\nfile = 'slow.cu'");
  Child run(std::vector<std::string>{built("bin/kcache"), "prewarm", manifest, "-j", "1"});
  ASSERT_TRUE(eventually([&] { return Cache(config).usage().entries == 1; }));
  std::this_thread::sleep_for(5500ms);
  run.signal(SIGINT);
  const Outcome outcome = run.wait();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              Has("prewarm: 1/2", " left: slow.cu for spirv64", "interrupted with 1 left"));
  EXPECT_THAT(prewarm(quick).out, Has("0 compiled, 1 cached"));
}

TEST_F(Prewarm, DrawsABarOnATerminal) {
  const std::string command =
      concat('\'', built("bin/kcache"), "' prewarm '", write("project/m.toml", usual), '\'');
  EXPECT_THAT(Child(std::vector<std::string>{"script", "-qec", command, "/dev/null"}).wait().out,
              Has("\r[####################] 24/24"));
}

}  // namespace
}  // namespace test
