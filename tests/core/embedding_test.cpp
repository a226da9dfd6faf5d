#include <kjit/embedded.h>

#include <atomic>
#include <thread>

#include "base/text.h"
#include "support/sandbox.h"

// What a framework needs of kjit besides devices: see also guest_test.cpp and consumer/.
namespace test {
namespace {

using Embedding = Sandbox;

TEST_F(Embedding, EnginesSideBySideKeepTheirOwnSettingsAndLogs) {
  struct Guest {
    std::vector<std::string> log;
    std::optional<Engine> engine;
  };
  std::array<Guest, 3> guests;
  for (int number = 0; Guest & guest : guests) {
    config.cache_dir = path(concat("cache", number));
    config.compile = static_cast<CompilePolicy>(number++);
    config.log = [&guest](LogLevel, std::string_view message) { guest.log.emplace_back(message); };
    guest.engine.emplace(config);
  }
  auto& [allowing, warning, forbidding] = guests;

  testing::internal::CaptureStderr();
  std::thread other([&] { guests[1].engine->compile(axpy, {float32, 1}, spirv64()); });
  allowing.engine->compile(axpy, {float32, 1}, spirv64());
  other.join();
  EXPECT_THROW(forbidding.engine->compile(axpy, {float32, 1}, spirv64()), CompileForbidden);
  EXPECT_EQ(allowing.engine->stats().compiles, 1);
  allowing.engine.reset();  // With its workers.
  warning.engine->compile(axpy, {float32, 2}, spirv64());
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");

  EXPECT_EQ(warning.engine->stats().compiles, 2);
  EXPECT_EQ(warning.engine->stats().workers_started, 1);
  EXPECT_THAT(warning.log, testing::Contains(Has("float32,2", "not cached")));
  EXPECT_THAT(allowing.log, Not(testing::Contains(Has("not cached"))));
}

TEST_F(Embedding, ALoggerThatThrowsCostsNoKernel) {
  config.log_level = LogLevel::debug;
  int calls = 0;
  config.log = [&](LogLevel, std::string_view) { throw std::runtime_error(concat(++calls)); };
  EXPECT_EQ(compile(axpy, {float32, 1}, spirv64()).origin(), Origin::compiled);
  EXPECT_GT(calls, 0);
}

TEST_F(Embedding, AGeneratorIsCalledOnlyOnAMiss) {
  std::atomic<int> calls = 0;
  const auto generate = [&] {
    ++calls;
    return std::string(axpy_source);
  };
  const auto look_up = [&](const char* name, const char* version) {
    return Engine(config).generated(name, version, generate, "axpy", {.name = "axpy.cu"});
  };
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back([&] { look_up("add(f32)", "1.0"); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(calls, 1);
  compile(axpy, {float32, 1}, spirv64());
  EXPECT_EQ(compile(look_up("add(f32)", "1.0"), {float32, 1}, spirv64()).origin(), Origin::disk);
  look_up("add(f32)", "1.1");
  look_up("add(f64)", "1.0");
  EXPECT_EQ(calls, 3);

  const Outcome listed = kcache({"ls", "--target", "any", "--entry", "add(f64)"});
  const std::string key = listed.out.substr(listed.out.find('\n') + 1, 12);
  EXPECT_EQ(kcache({"show", key, "--binary", "-"}).out, axpy_source);

  Cache(config).export_bundle(path("all.kjit"));
  config.memory_only = true;
  config.bundles = {path("all.kjit")};
  Engine deployed(config);
  EXPECT_EQ(deployed.generated("add(f32)", "1.1", generate, "axpy").source(), axpy.source());
  EXPECT_EQ(deployed.generated("add(f32)", "1.1", generate, "other").entry(), "other");
  EXPECT_EQ(calls, 3);
}

TEST_F(Embedding, AGeneratorsFailureIsNotKept) {
  Engine engine(config);
  const auto returning = [&](const std::string& text) {
    return engine.generated("k", "1", [&] { return text; });
  };
  EXPECT_THROW(engine.generated("k", "1", []() -> std::string { throw std::domain_error(""); }),
               std::domain_error);
  EXPECT_THAT(error_of<InvalidArgument>([&] { returning({"int a;\0", 7}); }), Has("binary"));
  EXPECT_EQ(returning("int b;\n").source(), "int b;\n");
  EXPECT_EQ(returning("int c;\n").source(), "int b;\n");
}

class EmbeddedFiles : public EachFrontend {};

TEST_P(EmbeddedFiles, ShareEntriesWithTheRealOnes) {
  std::map<std::string, std::string> texts{
      {"ops/k.cu",
       "#include \"detail/a.h\"\n#include <c.h>\n__global__ void k(int* p) { *p = B + C; }"},
      {"ops/detail/a.h", "#include \"../../ops/b.h\""},
      {"ops/b.h", "#define B 1"},
      {"include/c.h", "#define C 2"}};
  for (const auto& [name, text] : texts) write(name, text);
  const auto embedded = [&](const char* file, const std::string& include_dir) {
    std::vector<kjit_file> files;
    files.reserve(texts.size() + 1);
    for (const auto& [name, text] : texts) {
      files.push_back({name.c_str(), text.data(), text.size()});
    }
    files.emplace_back();
    return embedded_template(files.data(), file, "k", {.include_dirs = {include_dir}});
  };
  const auto real = [&] {
    return Template::from_file(path("ops/k.cu"), "k", {.include_dirs = {path("include")}});
  };

  compile(real());
  EXPECT_EQ(compile(embedded("ops/k.cu", "include")).origin(), Origin::disk);
  texts["ops/b.h"] = "#define B 3";
  EXPECT_EQ(compile(embedded("./ops/k.cu", "include/")).origin(), Origin::compiled);
  write("ops/b.h", texts["ops/b.h"]);
  EXPECT_EQ(compile(real()).origin(), Origin::disk);

  texts["ops/b.h"] = "#error here";
  EXPECT_THAT(error_of<CompileError>([&] { compile(embedded("ops/k.cu", "include")); }),
              Has("b.h"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { embedded("k.cu", "include"); }), Has("ops/k.cu"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { embedded("ops/k.cu", path("include")); }),
              Has("no embedded file"));
}

ON_EACH_FRONTEND(EmbeddedFiles);

}  // namespace
}  // namespace test
