#include <kjit/embedded.h>

#include <filesystem>

#include "actions/dependency_checker.h"
#include "base/hash.h"
#include "base/text.h"
#include "support/sandbox.h"

// What a compile depends on, besides the texts of the headers that its source includes.
namespace test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kernel = "\nstruct S { char bytes[VALUE]; };\n__global__ void k(S) {}";

std::string value_and_origin(const Binary& binary) {
  return concat(binary.kernels().at(0).parameters.at(0).size, ' ', name_of(binary.origin()));
}

class Dependencies : public EachFrontend {
 protected:
  std::string ask(const Template& source) { return value_and_origin(compile(source)); }

  /// The only entry's. The cache is left empty.
  Template take_recipe() {
    Cache cache(config);
    std::optional<Template> source;
    cache.list({}, [&](const EntrySummary& entry) {
      source = cache.details(entry).binary.recipe()->source;
    });
    EXPECT_EQ(cache.purge({}).entries, 1);
    return source.value();
  }
};
ON_EACH_FRONTEND(Dependencies);

TEST_P(Dependencies, IncludeFilesThatOptionsName) {
  const std::string file = write("a,b c/macros.h", concat("#include \"", path("value.h"), '"'));
  std::vector<std::vector<std::string>> ways{{"-include", file}};
  if (target != sm_90()) {
    ways.insert(ways.end(),
                {{"-imacros", file},
                 {"-imacros", write("old.h", concat("#import \"", path("value.h"), '"'))},
                 {"-imacros", "macros.h", "-I", path("a,b c")},
                 {"-idirafter" + path("a,b c"), "-imacrosmacros.h"}});
  }
  if (target.backend() == Backend::hip) {
    ways.insert(ways.end(), {{"--include=" + file}, {"-Wp,-include," + path("value.h")}});
  }
  for (const std::vector<std::string>& options : ways) {
    SCOPED_TRACE(join(options, " "));
    const Template source(kernel, "k", {.options = options});
    write("value.h", "#define VALUE 1");
    EXPECT_EQ(ask(source), "1 compiled");
    const Template recipe = take_recipe();
    write("value.h", "#define VALUE 2");
    EXPECT_EQ(ask(recipe), "1 compiled");
    EXPECT_EQ(compile(recipe).log(), "");
    EXPECT_EQ(ask(source), "2 compiled");
    EXPECT_EQ(ask(source), "2 disk");
    Cache(config).purge({});
  }
}

TEST_P(Dependencies, ThatCannotBeFollowedAreRefused) {
  const std::string file = write("options", "-DVALUE=1");
  for (const std::string& option : {'@' + file, "-Wp,@" + file, "-Xptxas=--options-file=" + file,
                                    "-fplugin=" + file, "--config=" + file}) {
    EXPECT_THAT(error_of<InvalidArgument>([&] { compile({kernel, "k", {.options = {option}}}); }),
                Has(option, "would not see an edit"));
  }
  EXPECT_THROW(compile({"", "", {.options = {file}}}), CompileError);
}

TEST_P(Dependencies, IncludeWhatTheFirstTryRead) {
  write("early.h", "");
  const auto source = Template::from_file(
      write("k.cu",
            concat("#ifndef M_PI\n#include \"early.h\"\n#endif\n#define VALUE FLT_RADIX", kernel)),
      "k");
  EXPECT_EQ(ask(source), "2 compiled");
  write("early.h", "#define FLT_RADIX 1");
  EXPECT_EQ(ask(source), "1 compiled");
}

TEST_P(Dependencies, SayWhichPathsAreOneFile) {
  constexpr std::string_view header = "#pragma once\n+ 1";
  write("a/h.h", header);
  write("b/h.h", header);
  const auto source = Template::from_file(
      write("k.cu",
            concat("constexpr int VALUE = 0\n#include \"a/h.h\"\n#include \"b/h.h\"\n;", kernel)),
      "k");
  EXPECT_EQ(ask(source), "2 compiled");
  const Template two_files = take_recipe();
  EXPECT_EQ(ask(two_files), "2 compiled");
  EXPECT_EQ(ask(source), "2 disk");
  Cache(config).purge({});
  compile(source);

  fs::remove(path("b/h.h"));
  fs::create_symlink("../a/h.h", path("b/h.h"));
  EXPECT_THAT(Engine(config).explain({source, {}, target}).reasons,
              ElementsAre(Has("a/h.h", "b/h.h", "one file")));
  Cache(config).purge({});
  EXPECT_EQ(ask(source), "1 compiled");
  EXPECT_EQ(ask(take_recipe()), "1 compiled");
  fs::remove(path("b/h.h"));
  fs::create_hard_link(path("a/h.h"), path("b/h.h"));
  EXPECT_EQ(ask(source), "1 disk");

  const std::string text = read("k.cu");
  const std::array<kjit_file, 4> files{{{"k.cu", text.data(), text.size()},
                                        {"a/h.h", header.data(), header.size()},
                                        {"b/h.h", header.data(), header.size()},
                                        {}}};
  EXPECT_EQ(ask(embedded_template(files.data(), "k.cu", "k")), "2 compiled");
}

TEST_P(Dependencies, IncludeTheReleaseOnlyWhereTheSourceReadsIt) {
  const auto depends_on_release = [&](const Template& source) {
    Cache cache(config);
    bool found = false;
    cache.list({.key_prefix = compile(source).key().str()}, [&](const EntrySummary& entry) {
      found = std::ranges::count(cache.details(entry).dependencies,
                                 release_dependency(KJIT_VERSION).path,
                                 &EntryDetails::Dependency::path) == 1;
    });
    EXPECT_EQ(compile(source).origin(), Origin::disk);
    return found;
  };
  write("version.h", "#define VALUE KJIT_VERSION % 7 + 1");
  EXPECT_TRUE(depends_on_release(
      Template::from_file(write("k.cu", concat("#include \"version.h\"", kernel)))));
  EXPECT_FALSE(depends_on_release({concat("#define VALUE 1", kernel), "k"}));
  EXPECT_EQ(actions::DependencyChecker::changes(std::array{release_dependency(KJIT_VERSION - 1)},
                                                {}, nullptr)
                .size(),
            1);
}

using AmdDependencies = Dependencies;
INSTANTIATE_TEST_SUITE_P(, AmdDependencies, testing::Values("gfx90a"), parameter_name);

TEST_P(AmdDependencies, IncludeWhatTheAssemblerReads) {
  const Template source(
      concat(R"(__global__ void k(int* p) { asm volatile(".include \")", path("value.s"),
             R"(\"\n v_mov_b32 %0, value\n .incbin \")", path("bytes"), R"(\"" : "=v"(*p)); })"),
      "k");
  for (const auto& [value, bytes] :
       {std::pair{0x11223344, 0x0d0a00ff}, {0x55667788, 0x0d0a00ff}, {0x55667788, 0x0d0a00fe}}) {
    write("value.s", concat(".set value, ", value, '\n'));
    write("bytes", bytes_of(bytes));
    const Binary binary = compile(source);
    EXPECT_TRUE(contains(binary.code(), bytes_of(value)) &&
                contains(binary.code(), bytes_of(bytes)));
    EXPECT_EQ(compile(source).origin(), Origin::disk);
  }
}

TEST_P(AmdDependencies, MayBeInAnInstallationThatAnOptionNames) {
  write("value.h", "#define VALUE 1");
  const Template alone(concat("#define VALUE 1", kernel), "k", {.options = {"-L/usr"}});
  EXPECT_EQ(ask(alone), "1 compiled");
  EXPECT_EQ(ask(alone), "1 disk");
  EXPECT_EQ(ask({kernel, "k", {.options = {"-L/usr", "--include=" + path("value.h")}}}),
            "1 compiled");
}

using Precompiled = Dependencies;
INSTANTIATE_TEST_SUITE_P(, Precompiled, testing::Values("sm_90"), parameter_name);

TEST_P(Precompiled, HeadersAddNoWarning) {
  const auto source =
      Template::from_file(source_file("tests/kernels/block_reduce.cu"), "block_reduce");
  Engine engine(config);
  for (const int threads : {32, 64, 128}) {
    // Some versions of CUB warn about their own code.
    EXPECT_THAT(lower(engine.compile(source, {float32, threads}, target).log()),
                Not(testing::AnyOf(Has("pch"), Has("precompiled"), Has("#639"))));
  }
}

TEST_P(Precompiled, HeadersLoseNoWarning) {
  write("ballast.h", "/*" + std::string(1 << 20, ' ') + "*/\n#warning careful");
  const auto source = Template::from_file(
      write("k.cu",
            "#include \"ballast.h\"\ntemplate <int N> __global__ void k(int* p) { *p <<= N; }"),
      "k");
  config.memory_only = true;
  Engine engine(config);
  for (const int shift : {1, 98, 2, 99}) {
    const std::string log = engine.compile(source, {shift}, target).log();
    EXPECT_THAT(log, Has("careful"));
    EXPECT_EQ(log, compile(source, {shift}).log());
  }
}

TEST_P(Precompiled, HeadersOfTheUsersAreNotTrusted) {
  const auto source = Template::from_file(write("k.cu", concat("#include \"value.h\"", kernel)),
                                          "k", {.options = {"--pch"}});
  Engine engine(config);
  for (const int value : {1, 2, 3}) {
    write("value.h", concat("#define VALUE ", value));
    engine.refresh();
    EXPECT_EQ(value_and_origin(engine.compile(source, {}, target)), concat(value, " compiled"));
  }
}

}  // namespace
}  // namespace test
