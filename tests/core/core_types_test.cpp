#include <rapidcheck.h>

#include "core/architecture.h"
#include "core/template_data.h"
#include "drivers/device_name.h"
#include "frontends/selection.h"
#include "os/environment.h"
#include "support/sandbox.h"

namespace test {
namespace {

TEST(Specialization, HasOneTextForm) {
  const auto built =
      Specialization{float32, 4, true, Shape{2, 3}, "Pair<int, 2>"}.define("Z", -1).define("A",
                                                                                           int8);
  EXPECT_EQ(built.str(), "float32,4,true,[2,3],Pair<int, 2>,A=int8,Z=-1");
  EXPECT_EQ(Specialization::parse(" Z=-1, FP32, 4,true, A = int8,2x3, Pair<int, 2>"), built);
  EXPECT_THAT(built.arguments(), ElementsAre("float32", "4", "true", "[2,3]", "Pair<int, 2>"));
  EXPECT_EQ(Specialization().define("T", "int8").define("L", "a,b").str(), "L=`a,b`,T=`int8`");
  EXPECT_EQ(Specialization().define("A", 1).define("A", 2).add(UINT64_MAX).str(),
            "18446744073709551615,A=2");
}

TEST(Specialization, RoundTripsWhateverItAccepts) {
  const auto text =
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1x,=<>()[]`'\" \\-")));
  EXPECT_TRUE(rc::check([&] {
    Specialization built;
    for (int step = *rc::gen::inRange(0, 30); step > 0; --step) {
      const std::string value = *rc::gen::resize(*rc::gen::inRange(0, 12), text);
      try {
        *rc::gen::arbitrary<bool>() ? built.add(value)
                                    : built.define(*rc::gen::element("A", "AB", "B", "c"), value);
      } catch (const InvalidArgument&) {
        built.add(*rc::gen::arbitrary<std::int64_t>());
      }
    }
    RC_ASSERT(Specialization::parse(built.text()).str() == built.str());
  }));
}

TEST(Specialization, RefusesWhatIsMalformed) {
  EXPECT_THAT(error_of<InvalidArgument>([] { Specialization::parse("a<b"); }), Has("balance"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Specialization::parse("1,,2"); }), Has("empty"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Specialization{"1,2"}; }),
              Has("Specialization::parse"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Specialization().define("1x", 1); }),
              Has("macro name"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Specialization().define("X", "1\n#error"); }),
              Has("one line"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Shape{2, -1}; }), Has("negative"));
  EXPECT_THAT(error_of<InvalidArgument>([] { parse_dtype("flaot"); }),
              Has("flaot", "float32", "bfloat16"));

  Specialization kept{1};
  EXPECT_THAT(error_of<InvalidArgument>([&] { kept.add(std::string(70000, 'x')); }), Has("64 KiB"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { kept.define("X", std::string(70000, 'x')); }),
              Has("64 KiB"));
  EXPECT_THROW(kept.add(DType{99}), InvalidArgument);
  EXPECT_THROW(kept.define("X", DType{99}), InvalidArgument);
  EXPECT_EQ(kept.str(), "1");
}

TEST(Target, IsCanonical) {
  EXPECT_EQ(Target::parse(" SM_90a").str(), "sm_90a");
  EXPECT_EQ(Target::parse("gfx90a:xnack-:sramecc+").str(), "gfx90a:sramecc+:xnack-");
  EXPECT_EQ(Target::parse("compute_100f").backend(), Backend::cuda);
  for (const char* bad : {"", "90a", "sm_", "sm_-9", "gfx", "gfx90a:", "gfx90a:xnack",
                          "gfx90a:xnack+:xnack-", "spirv"}) {
    EXPECT_THAT(error_of<InvalidArgument>([&] { Target::parse(bad); }),
                Has("sm_90", "gfx90a", "spirv64"))
        << bad;
  }
}

TEST(Target, RunsWhereTheVendorsSay) {
  const auto runs = [](const char* device, const char* code) {
    return can_run(Target::parse(device), Target::parse(code));
  };
  EXPECT_TRUE(runs("sm_86", "sm_80") && runs("sm_90", "compute_75") && runs("sm_103", "sm_100f") &&
              runs("sm_90", "sm_90a"));
  EXPECT_FALSE(runs("sm_80", "sm_86") || runs("sm_90", "sm_86") || runs("sm_103", "sm_100a") ||
               runs("sm_120", "compute_100f"));
  EXPECT_TRUE(runs("gfx90a:sramecc+:xnack-", "gfx90a") &&
              runs("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"));
  EXPECT_FALSE(runs("gfx90a:xnack-", "gfx90a:xnack+") || runs("gfx90a", "gfx908") ||
               runs("sm_90", "spirv64"));
}

TEST(DeviceName, TakesEverySpelling) {
  for (const auto& [text, id] : {std::pair{"cuda", "cuda0"},
                                 {"CUDA:1", "cuda1"},
                                 {"2", "cuda2"},
                                 {"hip0", "hip0"},
                                 {"opencl1:2", "opencl1:2"},
                                 {"opencl", "opencl0:0"}}) {
    EXPECT_EQ(drivers::DeviceName::parse(text).value().id, id);
  }
  for (const char* bad : {"", "gpu", "cuda:", "cuda-1", "cuda0:1", "opencl0:0:0"}) {
    EXPECT_FALSE(drivers::DeviceName::parse(bad)) << bad;
  }
}

TEST(Key, CoversTheRequestAndNoPath) {
  const auto key = [](const char* source, const char* entry, TemplateOptions options,
                      const Specialization& with, const char* target) {
    return key_of({Template(source, entry, std::move(options)), with, Target::parse(target)}).str();
  };
  const std::string base = key("a", "k", {}, {1}, "sm_90");
  // A stored cache opens only while this holds.
  EXPECT_EQ(base, "7607fd0583fb2d75f8c9c90125056352");
  EXPECT_EQ(key("a\r\n", "k",
                {.name = "/x/kernel.cu", .include_dirs = {"/y"}, .options = {"-I/z", "-I", "w"}},
                {1}, "SM_90"),
            base);
  const std::set<std::string> distinct{base,
                                       key("b", "k", {}, {1}, "sm_90"),
                                       key("a", "j", {}, {1}, "sm_90"),
                                       key("a", "k", {}, {2}, "sm_90"),
                                       key("a", "k", {}, {1}, "sm_90a"),
                                       key("a", "k", {.language = Language::opencl}, {1}, "sm_90"),
                                       key("a", "k", {.headers = {{"h", ""}}}, {1}, "sm_90"),
                                       key("a", "k", {.options = {"-a", "-b"}}, {1}, "sm_90"),
                                       key("a", "k", {.options = {"-a-b"}}, {1}, "sm_90"),
                                       key("a", "k", {.standard_headers = false}, {1}, "sm_90"),
                                       key("a", "k", {.debug = true}, {1}, "sm_90")};
  EXPECT_EQ(distinct.size(), 11);
}

TEST(Selection, ChoosesWhatTheDriverCanLoad) {
  using frontends::Capabilities;
  const Capabilities v8{"NVRTC 8.0", 8000, {"sm_20", "sm_21", "sm_30", "sm_61"}};
  const Capabilities v12{"NVRTC 12.4", 12040, {"sm_61", "sm_80", "sm_86", "sm_90"}};
  const Capabilities v13{"NVRTC 13.0", 13000, {"sm_80", "sm_90", "sm_100"}};
  struct Case {
    std::vector<Capabilities> compilers;
    const char* card;
    int driver;
    const char* expected;
  };
  for (const auto& [compilers, card, driver, expected] :
       std::vector<Case>{{{v8}, "sm_21", 9010, "NVRTC 8.0 for sm_21"},
                         {{v13, v12}, "sm_90", 13000, "NVRTC 13.0 for sm_90"},
                         {{v13, v12}, "sm_90", 12000, "NVRTC 12.4 for sm_90"},
                         {{v13, v12}, "sm_61", 13000, "NVRTC 12.4 for sm_61"},
                         {{v12}, "sm_89", 12040, "NVRTC 12.4 for sm_86"},
                         {{v12}, "sm_120", 13000, "NVRTC 12.4 for compute_90"},
                         {{v12, v13}, "sm_100", 13000, "NVRTC 13.0 for sm_100"},
                         {{v12}, "sm_120", 12020, "update the driver, or install NVRTC 12.2"},
                         {{v13}, "sm_90", 12080, "update the driver, or install NVRTC 12.8"},
                         {{v13}, "sm_61", 13000, "install a version that covers sm_61"}}) {
    const auto choice = frontends::choose_for_device(compilers, Target::parse(card), driver);
    EXPECT_THAT(choice ? compilers[choice->compiler].name + " for " + choice->target.str()
                       : frontends::explain_no_choice(compilers, Target::parse(card), driver),
                Has(expected));
  }
}

using Settings = Sandbox;

TEST_F(Settings, ReadSizesAndDurations) {
  EXPECT_EQ(parse_size("1.5G"), 1'500'000'000);
  EXPECT_EQ(parse_size("2 MiB"), 2 << 20);
  EXPECT_EQ(parse_duration("30d"), 720h);
  EXPECT_EQ(parse_duration("0.25"), 250ms);
  for (const char* bad : {"", "-1", "1x", "1e3", "G", "1.2.3"}) {
    EXPECT_THROW(parse_size(bad), InvalidArgument) << bad;
    EXPECT_THROW(parse_duration(bad), InvalidArgument) << bad;
  }
  EXPECT_THAT(kcache({"stats"}, {"KJIT_COMPILE=never"}).err,
              Has("KJIT_COMPILE", "allow, warn, forbid"));
}

TEST_F(Settings, FollowTheTightestCgroup) {
  write("cgroup/a/cpu.max", "250000 100000\n");
  write("cgroup/a/b/cpu.max", "max 100000\n");
  write("cgroup/a/b/memory.max", "3000\n");
  write("cgroup/memory/old/memory.limit_in_bytes", "2000\n");
  const os::Allowance version2 = os::apply_cgroups({64, 9000}, "0::/a/b\n", path("cgroup"));
  EXPECT_EQ(version2.cores, 3);
  EXPECT_EQ(version2.memory_bytes, 3000);
  EXPECT_EQ(os::apply_cgroups({64, 9000}, "5:memory:/old\n", path("cgroup")).memory_bytes, 2000);
}

}  // namespace
}  // namespace test
