#include <filesystem>

#include "base/text.h"
#include "cache/sqlite.h"
#include "os/files.h"
#include "support/sandbox.h"

namespace test {
namespace {

namespace fs = std::filesystem;

class Bundles : public Sandbox {
 protected:
  Bundles() {
    write("app/inc/scale.h", "#pragma once\n#define SECRET_SCALE 3");
    write("app/k.cu",
          "#include <scale.h>\n#include \"inc/scale.h\"\n#include \"mem.h\"\n"
          "template <class T> __global__ void k(T* p) { *p *= SECRET_SCALE + OFFSET + EXTRA; }");
  }

  Template source() const {
    return Template::from_file(
        path("app/k.cu"), "k",
        {.include_dirs = {path("app/inc")}, .headers = {{"mem.h", "#define EXTRA 1"}}});
  }
  Binary ask(const Target& target, DType dtype = float32) {
    return compile(source(), Specialization{dtype}.define("OFFSET", 2), target);
  }

  /// From here on, as on a new node that has only the bundle.
  void deploy(const std::string& bundle) {
    config.cache_dir = path("node");
    config.bundles = {path(bundle)};
  }
};

TEST_F(Bundles, AnApplicationRunsFromOneWithNoCompiler) {
  const std::vector<std::string> demo{built("bin/kjit-demo"), source_file("examples/row_sums.cu")};
  EXPECT_THAT(Child(demo).wait().out, Has("12 compiles, 4 device builds"));
  EXPECT_THAT(Child(demo).wait().out,
              Has("0 compiles, 0 device builds", "compiling what it found took"));
  // A driver that takes only SPIR has 4 conversions too.
  EXPECT_THAT(kcache({"export", path("app #1?.kjit")}).out,
              testing::AnyOf(Has("16 entries"), Has("20 entries")));

  const Outcome deployed =
      Child(demo, {"KJIT_CACHE_DIR=" + path("node"), "KJIT_BUNDLES=" + path("app #1?.kjit"),
                   "KJIT_COMPILE=forbid", "KJIT_NVRTC=none", "KJIT_HIPRTC=none",
                   "KJIT_WORKER_DIR=/nowhere"})
          .wait();
  EXPECT_EQ(deployed.status, 0);
  EXPECT_EQ(deployed.err, "");
  EXPECT_THAT(deployed.out,
              Has("sm_90: bundle", "matches the host", "0 compiles, 0 device builds"));
  EXPECT_THAT(os::entries_starting(path(""), "app #"), testing::SizeIs(1));
}

TEST_F(Bundles, ServeAnotherCompilerButNeverAnotherHeader) {
  const std::string builder = ask(sm_90()).compiler();
  Cache(config).export_bundle(path("b"));
  deploy("b");
  config.nvrtc = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
  EXPECT_EQ(ask(sm_90()).compiler(), builder);
  EXPECT_EQ(stats.bundle_hits, 1);
  EXPECT_EQ(stats.workers_started, 0);

  write("app/inc/scale.h", "#pragma once\n#define SECRET_SCALE 4");
  config.compile = CompilePolicy::forbid;
  EXPECT_THAT(error_of<CompileForbidden>([&] { ask(sm_90()); }),
              Has("k.cu", "scale.h' has changed", "KJIT_COMPILE"));
  config.compile = CompilePolicy::warn;
  EXPECT_EQ(ask(sm_90()).origin(), Origin::compiled);
  EXPECT_THAT(warnings(), ElementsAre(Has("is not cached", "scale.h' has changed")));
}

TEST_F(Bundles, AreFilteredAndMerged) {
  ask(sm_90());
  ask(spirv64());
  const Binary latest = ask(sm_90(), int32);
  EXPECT_THAT(kcache({"export", path("nvidia"), "--target", "SM_90"}).out, Has("2 entries"));
  EXPECT_THAT(kcache({"export", path("all")}).out, Has("3 entries"));
  EXPECT_THAT(
      kcache({"export", path("small"), "--max-size", std::to_string(latest.code().size())}).out,
      Has("1 entry"));
  EXPECT_THAT(kcache({"ls", path("small")}).out, Has("int32"));
  EXPECT_THAT(kcache({"export", path("app/k.cu")}).err, Has("not a bundle"));

  config.cache_dir = path("node");
  EXPECT_THAT(kcache({"import", path("nvidia"), path("all")}).out, Has("3 new entries"));
  EXPECT_EQ(ask(spirv64()).origin(), Origin::disk);
  EXPECT_EQ(ask(sm_90()).origin(), Origin::disk);
  EXPECT_EQ(stats.workers_started, 0);
}

TEST_F(Bundles, CanLeaveOutTheSource) {
  ask(sm_90());
  EXPECT_EQ(kcache({"export", path("b"), "--no-source"}).status, 0);
  EXPECT_FALSE(contains(read("b"), "SECRET"));
  EXPECT_THAT(kcache({"show", ask(sm_90()).key().str(), path("b"), "--source", "-"}).err,
              Has("no source"));
  EXPECT_THAT(kcache({"prewarm", "--from", path("b"), "--target", "sm_80"}).err,
              Has("--no-source"));
  deploy("b");
  EXPECT_EQ(ask(sm_90()).origin(), Origin::bundle);
}

TEST_F(Bundles, ABadOneIsExplainedAndChangesNothing) {
  ask(sm_90());
  Cache(config).export_bundle(path("good"));
  const std::string good = read("good");
  write("short", good.substr(0, good.size() - 2000));
  write("flipped", replace_all(good, "NVRTC 1", "NVRTC 2"));
  write("text", "targets = []");
  write("foreign", "");
  cache::Connection(path("foreign"), cache::Connection::Mode::read_write).run("CREATE TABLE t(x)");
  cache::Connection(write("newer", good), cache::Connection::Mode::read_write)
      .run("PRAGMA user_version = 2");

  for (const auto& [name, message] : {std::pair{"short", "damaged"},
                                      {"flipped", "checksum"},
                                      {"text", "not from `kcache export`"},
                                      {"foreign", "not a kjit bundle"},
                                      {"newer", "upgrade kjit"},
                                      {"missing", "no such file"}}) {
    config.cache_dir = path("node-") + name;
    const Outcome outcome = kcache({"import", path("good"), path(name)});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, Has(path(name), message));
    EXPECT_EQ(Cache(config).usage().entries, 0);

    config.bundles = {path(name)};
    const std::size_t before = warnings().size();
    EXPECT_EQ(ask(sm_90()).origin(), Origin::compiled);
    EXPECT_EQ(warnings().size(), before + 1);
    EXPECT_THAT(warnings().back(), Has(message));
  }
}

TEST_F(Bundles, OneThatAnyoneCanChangeDrawsAWarning) {
  ask(spirv64());
  Cache(config).export_bundle(write("dir/b", ""));
  deploy("dir/b");
  const auto warnings_with = [&](int file_mode, int dir_mode) {
    fs::permissions(path("dir/b"), static_cast<fs::perms>(file_mode));
    fs::permissions(path("dir"), static_cast<fs::perms>(dir_mode));
    const std::size_t before = warnings().size();
    EXPECT_EQ(ask(spirv64()).origin(), Origin::bundle);
    return warnings().size() - before;
  };
  EXPECT_EQ(warnings_with(0664, 01777), 0);
  EXPECT_EQ(warnings_with(0644, 0777), 1);
  EXPECT_EQ(warnings_with(0666, 0755), 1);
  EXPECT_THAT(warnings().back(), Has("anyone can write", path("dir/b"), "chmod o-w"));
  for (const char* command : {"import", "verify"}) {
    EXPECT_THAT(kcache({command, path("dir/b")}).err, Has("anyone can write"));
    EXPECT_EQ(kcache({command, path("dir/b")}, {"KJIT_TRUST_SHARED_CACHE=1"}).err, "");
  }
  config.trust_shared_cache = true;
  EXPECT_EQ(warnings_with(0666, 0777), 0);
}

TEST_F(Bundles, RecipesReplayWithoutTheSourceTree) {
  ask(sm_90());
  ask(spirv64());
  ask(sm_90(), float64);
  compile({"kernel void k() {}", "k", {.name = "k.cl"}}, {}, spirv64());
  EXPECT_EQ(kcache({"export", path("b")}).status, 0);
  fs::rename(path("app"), path("hidden"));

  config.cache_dir = path("node");
  const Outcome replayed =
      kcache({"prewarm", "--from", path("b"), "--target", "sm_80", "--target", "gfx90a"});
  EXPECT_THAT(replayed.out, Has("4 compiled, 0 cached, 0 failed"));
  EXPECT_THAT(replayed.err, Has("skipping 2 recipes"));
  const std::string nvrtc12 = "KJIT_NVRTC=" + downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
  EXPECT_THAT(kcache({"prewarm", "--from", path("node")}, {nvrtc12}).out,
              Has("2 compiled, 2 cached"));

  fs::rename(path("hidden"), path("app"));
  EXPECT_EQ(ask(Target::parse("gfx90a"), float64).origin(), Origin::disk);
  EXPECT_EQ(ask(Target::parse("sm_80")).origin(), Origin::disk);
}

using Why = Sandbox;

TEST_F(Why, NamesWhatDiffersFromTheNearestEntry) {
  const std::string text = "#include <a.h>\ntemplate <class T> __global__ void k(T*) {}\n";
  const std::string file = write("k.cu", text);
  write("second/a.h", "// 1");
  os::make_dirs(path("first"));
  const auto run = [&](const char* command, std::vector<std::string> more,
                       std::vector<std::string> variables = {}) {
    for (const auto& [option, usual] :
         {std::pair{"--target", "sm_90"}, {"--args", "float32"}, {"-D", "BLOCK=128"}}) {
      if (std::ranges::count(more, option) == 0) more.insert(more.end(), {option, usual});
    }
    more.insert(more.begin(),
                {command, file, "--entry", "k", "-I", path("first"), "-I", path("second")});
    return kcache(more, std::move(variables));
  };
  const auto why = [&](std::vector<std::string> more = {},
                       std::vector<std::string> variables = {}) {
    const std::string out = run("why", std::move(more), std::move(variables)).out;
    return std::string(trim(out.substr(out.find(' '))));
  };
  EXPECT_EQ(why(), "misses:\n  nothing like it has been compiled before");
  run("compile", {});
  run("compile", {"--args", "int8", "-D", "BLOCK=1", "--target", "spirv64"});
  EXPECT_EQ(why(), "hits, in the disk tier");
  EXPECT_EQ(why({"--target", "sm_80"}),
            "misses:\n  the target is 'sm_80'; the stored entry has 'sm_90'");
  EXPECT_EQ(why({"--args", "float64"}),
            "misses:\n  template argument 1 is 'float64'; the stored entry has 'float32'");
  EXPECT_EQ(why({"-D", "BLOCK=256"}),
            "misses:\n  define BLOCK is '256'; the stored entry has '128'");
  EXPECT_EQ(why({"--option=-lineinfo"}), "misses:\n  option '-lineinfo' is new");
  EXPECT_THAT(why({}, {"KJIT_NVRTC=" + downloaded("nvrtc12/nvidia/cuda_nvrtc/lib")}),
              Has("the compiler is NVRTC 12.9; the stored entry is from NVRTC 13"));
  write("k.cu", replace_all(text, "T*", "T* p"));
  EXPECT_THAT(why(), Has("source line 2 is 'template <class T> __global__ void k(T* p) {}'"));
  write("k.cu", text);
  write("second/a.h", "// 2");
  EXPECT_EQ(why(), concat("misses:\n  header '", path("second/a.h"), "' has changed"));
  write("second/a.h", "// 1");
  write("first/a.h", "// 1");
  EXPECT_THAT(why(), Has(path("first/a.h"), "is found first"));
  EXPECT_THAT(run("compile", {}, {"KJIT_LOG=info", "KJIT_CACHE_MAX_SIZE=1k"}).err,
              Has("is not cached", "is found first"));
  EXPECT_THAT(why(), Has("evicted", "KJIT_CACHE_MAX_SIZE"));
  run("compile", {});
  EXPECT_EQ(Cache(config).stats().misses_evicted, 1);
}

}  // namespace
}  // namespace test
