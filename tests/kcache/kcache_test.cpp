#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/sandbox.h"

namespace test {
namespace {

using Json = nlohmann::json;

class Kcache : public Sandbox {
 protected:
  Json json(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Outcome outcome = kcache(std::move(arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }
  Json build(const std::string& args, const std::string& target) const {
    return json({"compile", file, "--entry", "axpy", "--args", args, "--target", target});
  }

  const std::string file = write("axpy.cu", axpy_source);
};

TEST_F(Kcache, CompilesAsTheLibraryDoes) {
  const Json first = json({"compile", "-D", "T2=float32", "-DFLAG", file, "--entry", "axpy",
                           "--args", "float,4", "--target", "sm_90", "-o", path("out")});
  const Binary binary =
      compile(Template::from_file(file, "axpy"),
              Specialization{float32, 4}.define("T2", float32).define("FLAG", 1), sm_90());
  EXPECT_EQ(binary.origin(), Origin::disk);
  EXPECT_EQ(first, Json({{"key", binary.key().str()},
                         {"target", "sm_90"},
                         {"bytes", binary.code().size()},
                         {"origin", "compiled"},
                         {"kernels", {"axpy<float, 4>"}}}));
  EXPECT_EQ(read("out"), binary.code());
}

TEST_F(Kcache, ListsShowsAndCounts) {
  const std::string key = build("float32,4", "sm_90")["key"];
  build("float32,4", "sm_90");
  build("int8,1", "spirv64");
  const Json listed = json({"ls", "--target", "sm_90"});
  ASSERT_EQ(listed.size(), 1);
  EXPECT_TRUE(listed[0]["key"] == key && listed[0]["entry"] == "axpy" && listed[0]["bytes"] > 1000);
  EXPECT_THAT(kcache({"ls"}).out, Has("KEY", key.substr(0, 12), "float32,4", "int8,1"));

  EXPECT_THAT(
      kcache({"show", key.substr(0, 6)}).out,
      Has(key, "NVRTC", "float32, const float32*, float32*, int64", "registers", "shared bytes"));
  EXPECT_GT(json({"show", key})["kernels"][0]["registers"], 0);
  EXPECT_EQ(kcache({"show", key, "--source", "-", "--binary", path("cubin")}).out,
            read("axpy.cu") + '\n');
  EXPECT_EQ(Binary::from_file(path("cubin")).target(), sm_90());

  const Json counted = json({"stats"});
  EXPECT_TRUE(counted["entries"] == 2 && counted["disk_hits"] == 1 && counted["misses_new"] == 2 &&
              counted["saved_microseconds"] > 0)
      << counted;
  EXPECT_THAT(kcache({"stats"}).out, Has("of 5.0 GB", "changed header", "time saved"));
}

TEST_F(Kcache, PurgesOnlyWhatItIsTold) {
  for (const char* target : {"sm_90", "sm_80", "spirv64"}) build("float32,1", target);
  const auto removed = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "purge");
    return json(arguments)["removed"];
  };
  EXPECT_EQ(kcache({"purge", "--entry", ""}).status, 2);
  EXPECT_EQ(removed({"--all", "--dry-run"}), 3);
  EXPECT_EQ(removed({"--older-than", "30d"}), 0);
  EXPECT_EQ(removed({"--entry", "' OR 1=1 --"}), 0);
  EXPECT_EQ(removed({"--max-size", "1G"}), 0);
  EXPECT_EQ(removed({"--target", "sm_80", "--entry", "axpy"}), 1);
  EXPECT_EQ(removed({"--older-than", "0"}), 2);
}

TEST_F(Kcache, ExitsWith2ForWrongUsageAnd1ForAFailure) {
  for (const auto& [status, message, arguments] :
       std::vector<std::tuple<int, std::string, std::vector<std::string>>>{
           {2, "compile", {}},
           {2, "frobnicate", {"frobnicate"}},
           {2, "--target", {"compile", file}},
           {2, "gfx90a", {"compile", file, "--target", "tesla"}},
           {2, "balance", {"compile", file, "-t", "sm_90", "--args", "a<"}},
           {2, "source file", {"compile", file, "-t", "sm_90", "-o", file}},
           {2, "--all", {"purge"}},
           {2, "30d", {"purge", "--older-than", "soon"}},
           {1, "No such file", {"compile", path("none.cu"), "-t", "sm_90"}},
           {1, "valid: axpy", {"compile", file, "-t", "sm_90", "-e", "nope"}},
           {1, "can't write", {"compile", file, "-t", "sm_90", "-o", "/no/such/folder/x"}},
           {1, "kcache ls", {"show", "abcdef0123"}},
           {1, "start of a key", {"show", "%"}}}) {
    const Outcome outcome = kcache(arguments);
    EXPECT_EQ(outcome.status, status) << message;
    EXPECT_THAT(outcome.err, Has(message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Kcache, KeepsUsersTextAsText) {
  const std::string odd =
      write("$(touch x) 'q\" \xe9.cu", "#warning \x1b[2Jboo\n__global__ void k() {}");
  const Outcome compiled =
      kcache({"compile", odd, "--target", "spirv64", "-D", "S=\"\\\"; DROP TABLE entries\""});
  EXPECT_EQ(compiled.status, 0) << compiled.err;
  const Json entry = json({"ls"}).at(0);
  EXPECT_EQ(entry["file"], "$(touch x) 'q\" \uFFFD.cu");
  const std::string shown = kcache({"show", entry["key"]}).out;
  EXPECT_THAT(shown, Has("boo", "DROP TABLE"));
  EXPECT_THAT(compiled.err + shown, Not(Has("\x1b")));
}

}  // namespace
}  // namespace test
