#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "os/home.h"
#include "support/sandbox.h"

// Paths and targets as people write them where no shell or nvcc reads them first.
namespace test {
namespace {

namespace fs = std::filesystem;

class Tilde : public Sandbox {
 protected:
  Tilde() {
    write("home/include/one.h", "#define ONE 1");
    write("home/k.cu", "#include <one.h>\n__global__ void k(int* x) { *x = ONE; }");
    os::make_dirs(path("work"));
  }
  /// Runs `body` with the sandbox's home, in a folder where it must leave nothing.
  void at_home(const std::function<void()>& body) {
    in_child([&] {
      ::setenv("HOME", path("home").c_str(), 1);
      fs::current_path(path("work"));
      body();
    });
    EXPECT_TRUE(fs::is_empty(path("work")));
  }
};

TEST_F(Tilde, IsExpandedAsAShellWould) {
  at_home([&] {
    EXPECT_EQ(os::expand_home("~"), path("home"));
    EXPECT_EQ(os::expand_home("~/a/~"), path("home/a/~"));
    EXPECT_EQ(os::expand_home("~root/a"), concat(::getpwnam("root")->pw_dir, "/a"));
    for (const char* path : {"", "./~", "a~", "~no such user/a"}) {
      EXPECT_EQ(os::expand_home(path), path);
    }
  });
}

TEST_F(Tilde, WorksInAConfigAndInTheLibrarysCalls) {
  fs::create_directory_symlink(downloaded("nvrtc12/nvidia/cuda_nvrtc"), path("home/nvrtc"));
  at_home([&] {
    config.cache_dir = "~/cache";
    config.nvrtc = "~/nvrtc";
    config.remote.url = "file://~/store";
    config.immutable_dirs = {"~/include"};
    const Template source = Template::from_file("~/k.cu", "k", {.include_dirs = {"~/include"}});
    EXPECT_EQ(compile(source, {}, sm_90()).compiler(), "NVRTC 12.9");
    EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::disk);
    write("home/include/one.h", "#define ONE 2");
    EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::disk);
    write("home/include/one.h", "#define ONE 1");
    Cache::open("~/cache").export_bundle("~/bundle");

    config.cache_dir = "~/second";
    EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::remote);
    config.bundles = {"~/bundle"};
    EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::bundle);
    config.cache_dir = "~/third";
    EXPECT_EQ(Cache(config).import_bundles({"~/bundle"}).entries, 1);
    EXPECT_THAT(warnings(), IsEmpty());
  });
  for (const char* made : {"cache", "store", "bundle"})
    EXPECT_TRUE(fs::exists(path("home/") + made));
}

TEST_F(Tilde, WorksInVariablesManifestsAndKcachesOptions) {
  write("home/key", "secret");
  write("home/project/m.toml",
        "targets = 'spirv64'\n"
        "kernel = [{file = '~/k.cu', include_dirs = '~/include'}, "
        "{file = '~/k.cu', options = ['-I~/include', '-DOTHER']}]");
  fs::create_directory_symlink(built("libexec/kjit"), path("home/workers"));
  at_home([&] {
    const auto run = [&](const std::vector<std::string>& arguments) {
      const Outcome outcome =
          kcache(arguments, {"KJIT_CACHE_DIR=", "XDG_CACHE_HOME=~/xdg", "KJIT_WORKER_DIR=~/workers",
                             "KJIT_REMOTE=file://~/store", "KJIT_REMOTE_KEY_FILE=~/key"});
      EXPECT_EQ(outcome.status, 0) << outcome.err;
      return outcome.out;
    };
    EXPECT_THAT(run({"prewarm", "~/project/m.toml"}), Has("2 compiled"));
    EXPECT_THAT(run({"compile", "~/k.cu", "-I~/include", "-t", "spirv64", "--output=~/k.spv"}),
                Has("disk"));
    run({"export", "~/bundle"});
    run({"verify", "~/bundle", "--against=~/project/m.toml"});
    EXPECT_THAT(kcache({"stats"}, {"KJIT_CACHE_DIR=~/own"}).out, Has(path("home/own")));
  });
  for (const char* made : {"xdg/kjit", "store", "k.spv"})
    EXPECT_TRUE(fs::exists(path("home/") + made));
}

TEST(Target, TakesOtherToolsSpellings) {
  for (const auto& [text, name] : {std::pair{"sm90", "sm_90"},
                                   {"SM-90a", "sm_90a"},
                                   {"sm_9.0", "sm_90"},
                                   {"9.0", "sm_90"},
                                   {"9.0a", "sm_90a"},
                                   {"12.1", "sm_121"},
                                   {"10.0f", "sm_100f"},
                                   {"86", "sm_86"},
                                   {"120a", "sm_120a"},
                                   {"90a-real", "sm_90a"},
                                   {"75-virtual", "compute_75"},
                                   {"compute90", "compute_90"},
                                   {"compute_8.6", "compute_86"}}) {
    EXPECT_EQ(Target::parse(text).str(), name);
  }
  for (const char* bad :
       {"9", "9.", ".9", "9.10", "9.0.1", "942", "1030", "sm__90", "sm_90-virtual"}) {
    EXPECT_THROW(Target::parse(bad), InvalidArgument) << bad;
  }
  EXPECT_THAT(error_of<InvalidArgument>([] { Target::parse("90a"); }), Has("sm_90a or gfx90a"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Target::parse("9.0+PTX"); }), Has("two targets"));
}

TEST(DTypeSpelling, AFrameworksNameMeansTheSameDType) {
  EXPECT_EQ(parse_dtype("torch.float8_e4m3fn"), float8_e4m3);
  EXPECT_EQ(Specialization::parse("torch.float16,np.int8,T=torch.bfloat16").text(),
            "float16,int8,T=bfloat16");
  EXPECT_EQ(Specialization().define("X", "np.size").text(), "X=np.size");
  EXPECT_THROW(parse_dtype("torch.np.int8"), InvalidArgument);
}

}  // namespace
}  // namespace test
