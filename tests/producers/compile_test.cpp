#include <clocale>

#include "base/hash.h"
#include "base/text.h"
#include "os/files.h"
#include "os/shared_library.h"
#include "support/sandbox.h"

namespace test {
namespace {

using Compile = EachFrontend;
ON_EACH_FRONTEND(Compile);

std::vector<std::string> parameters_of(const KernelInfo& kernel) {
  std::vector<std::string> shown;
  shown.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) shown.push_back(parameter.str());
  return shown;
}

std::vector<std::string> names_in(const Binary& binary) {
  std::vector<std::string> names;
  for (const KernelInfo& kernel : binary.kernels()) names.push_back(kernel.name);
  return names;
}

TEST_P(Compile, MissesThenHitsMemoryThenDisk) {
  Engine engine(config);
  const Binary first = engine.compile(axpy, {float32, 4}, target);
  EXPECT_EQ(first.origin(), Origin::compiled);
  EXPECT_EQ(engine.compile(Template(axpy_source, "axpy", {.name = "axpy.cu"}), {"float", 4}, target)
                .code()
                .data(),
            first.code().data());
  EXPECT_NE(engine.compile(axpy, {float32, 5}, target).code(), first.code());
  EXPECT_EQ(engine.stats().compiles, 2);
  EXPECT_EQ(engine.stats().memory_hits, 1);
  EXPECT_EQ(engine.stats().workers_started, 1);

  const Binary again = compile(axpy, {float32, 4});
  EXPECT_EQ(again.origin(), Origin::disk);
  EXPECT_EQ(again.code(), first.code());
  EXPECT_EQ(stats.disk_hits, 1);
  EXPECT_EQ(stats.workers_started, 0);
  EXPECT_THAT(parameters_of(again.kernels().at(0)),
              ElementsAre("float32", "const float32*", "float32*", "int64"));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_P(Compile, AHitLoadsNoCompiler) {
  const auto before = os::loaded_libraries();
  compile(axpy, {float32, 4});
  compile(axpy, {float32, 4});
  EXPECT_EQ(os::loaded_libraries(), before);
}

TEST_P(Compile, DescribesEveryKindOfParameter) {
  const Template source(R"(
    struct Odd { char c; double d; short s; };
    enum class Mode : unsigned char { a };
    struct Opaque;
    namespace outer::inner {
    template <class T> __global__ void k(bool, Mode, Odd, const void*, volatile T* __restrict__, float4*, Opaque*, T, unsigned long) {}
    })",
                        "outer::inner::k");
  for (const DType dtype : {float16, bfloat16, complex64, float8_e4m3, int64}) {
    const std::string name(name_of(dtype));
    const KernelInfo kernel = compile(source, {dtype}).kernels().at(0);
    EXPECT_THAT(parameters_of(kernel),
                ElementsAre("bool", "uint8", "struct of 24 bytes", "const void*", name + '*',
                            "void*", "void*", name, "uint64"));
    EXPECT_EQ(kernel.parameters[2].alignment, 8);
    EXPECT_EQ(kernel.parameters[5].pointee_alignment, 16);
  }
}

TEST_P(Compile, TakesEveryKindOfArgumentAndDefine) {
  const Template source(R"(
    template <class A, class B> constexpr bool same = false;
    template <class A> constexpr bool same<A, A> = true;
    template <class A, int B> struct Pair {};
    template <class S, bool Flag, long long Low, unsigned long long High, class P, int Sum> __global__ void k() {
      static_assert(S::rank == 3 && S::size() == 24 && S::stride(0) == 12 && S::extent(2) == 4);
      static_assert(Flag && Low < 0 && Low + 1 == -9223372036854775807LL && High + 1 == 0 && Sum == 3);
      static_assert(same<P, Pair<int, 2>> && sizeof(T) == 2 && N == 7 && KJIT_VERSION >= 100);
      constexpr int list[] = {LIST};
      static_assert(list[1] == 2);
    })",
                        "k");
  Specialization with{Shape{2, 3, 4}, true, INT64_MIN, UINT64_MAX, "Pair<int, 2>", "1 + 2"};
  with.define("T", float16).define("N", 7).define("LIST", "1, 2");
  EXPECT_EQ(compile(source, with).kernels().size(), 1);
}

TEST_P(Compile, TellsKernelsTheirBackEndAndTarget) {
  const std::string backend = target.backend() == Backend::cuda  ? "CUDA"
                              : target.backend() == Backend::hip ? "HIP"
                                                                 : "OPENCL";
  const std::string name = target == sm_90() ? "SM_90" : target == spirv64() ? "SPIRV64" : "GFX90A";
  const Template source(
      concat("#if KJIT_BACKEND_", backend, " && KJIT_TARGET_", name,
             " && KJIT_BACKEND_CUDA + KJIT_BACKEND_HIP + KJIT_BACKEND_OPENCL == 1\n"
             "__global__ void k() { static_assert(sizeof KJIT_TARGET > 5); }\n#endif"),
      "k");
  EXPECT_THAT(names_in(compile(source)), ElementsAre("k"));
}

TEST_P(Compile, WithoutAnEntryBuildsEveryPlainKernel) {
  const Binary binary = compile({R"(
    extern "C" __global__ void plain(const float*) {}
    namespace n { __global__ void twice(int) {} __global__ void twice(float, double*) {} }
    template <int> __global__ void unused() {})",
                                 ""});
  EXPECT_THAT(names_in(binary), testing::UnorderedElementsAre("plain", "n::twice", "n::twice"));
  for (const KernelInfo& kernel : binary.kernels()) {
    EXPECT_THAT(join(parameters_of(kernel)),
                testing::AnyOf("const float32*", "int32", "float32, float64*"));
  }
}

TEST_P(Compile, RecordsResourcesAndWarnings) {
  const Binary binary = compile(
      {"__global__ void k(int* p) { __shared__ int s[100]; s[threadIdx.x] = *p; __syncthreads();\n"
       "*p = s[p[1]]; p[2] <<= 99; }",
       "k",
       {.name = "warns.cu"}});
  EXPECT_EQ(binary.kernels()[0].resources.shared_bytes, 400);
  EXPECT_THAT(binary.log(), Has("warns.cu", "shift"));
  EXPECT_EQ(compile(axpy, {float32, 1}).kernels()[0].resources.registers > 0, target != spirv64());
}

TEST_P(Compile, AnErrorNamesTheFileLineAndSpecialization) {
  write("inc/bad.h", "\n\ntemplate <class T> __device__ T bad(T x) { return x.nothing; }");
  const auto source = Template::from_file(write("my kernél.cu",
                                                "#include <bad.h>\ntemplate <class T> __global__ "
                                                "void k(T* p) { *p = bad(*p); }\nint oops oops;"),
                                          "k", {.include_dirs = {path("inc")}});
  const bool is_nvrtc = target == sm_90();
  EXPECT_THAT(
      error_of<CompileError>([&] { compile(source, Specialization{float64}.define("X", 2)); }),
      Has("float64,X=2", target.str(), path("my kernél.cu") + (is_nvrtc ? "(3)" : ":3:"),
          path("inc/bad.h") + (is_nvrtc ? "(3)" : ":3:")));
  EXPECT_EQ(Cache(config).usage().entries, 0);
}

TEST_P(Compile, CommonMistakesGetTheirRemedy) {
  const auto error = [&](const Template& source, const Specialization& with = {}) {
    return error_of<CompileError>([&] { compile(source, with); });
  };
  EXPECT_THAT(error({axpy_source, "axpi"}, {float32, 1}),
              Has("no kernel is named 'axpi'", "valid: axpy"));
  EXPECT_THAT(error({"#include <k.h>", "q", {.headers = {{"k.h", "__global__ void k() {}"}}}}),
              Has("valid: k"));
  EXPECT_THAT(error(axpy, {"flaot32", 1}), Has("'flaot32'", "float32, float64"));
  EXPECT_THAT(error({"__device__ void helper() {}\n__global__ void k() {}", "helper"}),
              Has("valid: k"));
  EXPECT_THAT(error({"#include \"gone.h\"", ""}), Has("gone.h", "-I"));
  EXPECT_THAT(error({"__global__ void k() {}", "k", {.options = {"--no-such-option"}}}),
              Has("no-such-option"));
  EXPECT_THAT(error({"#include \"self.h\"", "", {.headers = {{"self.h", "#include \"self.h\""}}}}),
              Has("self.h"));
}

TEST_P(Compile, UsersHeadersComeFirstAndOursCanBeLeftOut) {
  write("inc/cstdint", "#define MINE");
  const char* text =
      "#include <cstdint>\n#include <limits>\n#if defined(MINE) && defined(IN_MEMORY)\n__global__ "
      "void k() {}\n#endif";
  EXPECT_EQ(compile({text,
                     "k",
                     {.include_dirs = {path("inc")}, .headers = {{"limits", "#define IN_MEMORY"}}}})
                .kernels()
                .size(),
            1);
  EXPECT_THAT(error_of<CompileError>(
                  [&] { compile({"#include <cstdint>", "", {.standard_headers = false}}); }),
              Has("cstdint"));
}

TEST_P(Compile, TakesSourcesWrittenForNvccOrForBareNvrtc) {
  EXPECT_EQ(compile({"__global__ void k(uint* p, uint8_t n) { *p = M_PI * n + INT_MAX; }", "k"})
                .kernels()
                .size(),
            1);
  EXPECT_EQ(compile({"typedef unsigned char uint8_t;\n#define M_PI 3\n__global__ void k(uint8_t* "
                     "p) { *p = M_PI; }",
                     "k"})
                .log(),
            "");
}

TEST_P(Compile, DoesNotCareHowAFileWasSaved) {
  const auto code = [&](const std::string& folder, const auto& save) {
    write(folder + "/h.h",
          save("#pragma once\n#define TEXT \\\n\"é\"\nconstexpr float half_of = 0.5f;\n"));
    const auto file = write(
        folder + "/k.cu",
        save("#include \"h.h\"\n#include \"./h.h\"\n// é\n"
             "__global__ void k(float* p) { static_assert(sizeof TEXT == 3); *p = half_of; }\n"));
    config.recompile = true;
    const Binary binary = compile(Template::from_file(file, "k"));
    return concat(binary.key().str(), ' ', binary.code().size(), binary.log());
  };
  const std::string plain = code("plain", [](const std::string& text) { return text; });
  EXPECT_EQ(code("crlf", [](const std::string& text) { return replace_all(text, "\n", "\r\n"); }),
            plain);
  EXPECT_EQ(code("bom", [](const std::string& text) { return "\xef\xbb\xbf" + text; }), plain);
  EXPECT_EQ(
      code("latin 1 é", [](const std::string& text) { return replace_all(text, "é", "\xe9"); }),
      plain);
  EXPECT_EQ(code("no end", [](const std::string& text) { return std::string(trim(text)); }), plain);
}

TEST_P(Compile, DoesNotCareForTheHostsLocale) {
  if (is_left_out("locale")) GTEST_SKIP() << "it needs apt";
  const Template source("template <int N> __global__ void k(float* p) { *p = 1234.5f * N; }", "k");
  const Binary plain = compile(source, {10000});
  in_child([&] {
    ::setenv("LOCPATH", downloaded("locale").c_str(), 1);
    ::setenv("LC_ALL", "de_DE.UTF-8", 1);
    ASSERT_NE(std::setlocale(LC_ALL, ""), nullptr) << "run scripts/install-test-deps";
    std::locale::global(std::locale(""));
    ASSERT_STREQ(std::localeconv()->decimal_point, ",");
    config.recompile = true;
    const Binary local = compile(source, {10000});
    EXPECT_EQ(local.key(), plain.key());
    EXPECT_TRUE(contains(local.code(), bytes_of(1234.5F * 10000)));
    EXPECT_EQ(parse_size("1.5k"), 1500);
  });
}

TEST_P(Compile, SaysWhenAFileIsNotText) {
  const std::string utf16("\xff\xfei\0n\0t\0", 8);
  EXPECT_THAT(error_of<InvalidArgument>([&] { Template::from_file(write("wide.cu", utf16)); }),
              Has("wide.cu", "UTF-16"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { Template::from_file("/bin/true"); }),
              Has("binary file"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { Template::from_file("/dev/zero"); }), Has("64 MiB"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { Template::from_file(path("none.cu")); }),
              Has("none.cu", "No such file"));
  write("wide.h", utf16);
  EXPECT_THAT(error_of<CompileError>(
                  [&] { compile(Template::from_file(write("k.cu", "#include \"wide.h\""))); }),
              Has("wide.h", "UTF-16"));
}

TEST_P(Compile, ADefineCausesNoWarningAndReachesTheKernelsName) {
  const Binary binary = compile({"template <int K> __global__ void k(int* p) { *p = K; }", "k<N>"},
                                Specialization().define("N", 7));
  EXPECT_EQ(binary.log(), "");
  EXPECT_THAT(binary.kernels().at(0).lowered_name, Has("Li7E"));
}

TEST_P(Compile, DebugKeepsTheSourceWhereTheBinarySays) {
  write("h.h", "__device__ inline int seven(int x) { return 7 * x; }");
  const auto source = Template::from_file(
      write("k.cu", "#include \"h.h\"\n__global__ void k(int* p) { *p = seven(*p); }\n"), "k",
      {.debug = true});
  const Binary binary = compile(source);
  const std::string folder = "cache/sources/" + binary.key().str() + "/source";
  EXPECT_TRUE(contains(binary.code(), path(folder)));
  os::remove_tree(path("cache/sources"));
  EXPECT_EQ(compile(source).origin(), Origin::disk);
  EXPECT_EQ(read(folder + "/k.cu"), read("k.cu"));
  EXPECT_EQ(read(folder + "/h.h"), read("h.h"));
}

TEST_P(Compile, AReadyBinaryLoadsWholeOrNotAtAll) {
  const Binary compiled = compile(
      {"struct S { char c; double d; };\nextern \"C\" __global__ void k(short, S, float*) {}",
       "k"});
  const Binary ready = Binary::from_file(write("ready", compiled.code()));
  EXPECT_EQ(ready.target(), target);
  EXPECT_EQ(ready.format(), compiled.format());
  std::vector<std::uint32_t> sizes;
  for (const Parameter& parameter : ready.kernels().at(0).parameters) {
    sizes.push_back(parameter.size);
  }
  EXPECT_THAT(sizes, ElementsAre(2, 16, 8));
  EXPECT_THROW(
      Binary::from_bytes(std::string(compiled.code().substr(0, compiled.code().size() - 4))),
      InvalidArgument);

  // Whatever a byte is changed to, reading stays within bounds.
  for (std::size_t i = 0; i < compiled.code().size(); ++i) {
    std::string damaged(compiled.code());
    damaged[i] = static_cast<char>(~damaged[i]);
    try {
      Binary::from_bytes(damaged);
    } catch (const InvalidArgument&) {
      continue;
    }
  }
}

using Requests = Sandbox;

TEST_F(Requests, ThatNoCompilerCouldServeAreRefused) {
  const auto error = [&](const Template& source, const Specialization& with, const char* target) {
    return error_of<InvalidArgument>([&] { compile(source, with, Target::parse(target)); });
  };
  const Template opencl("kernel void k() {}", "k", {.name = "k.cl"});
  EXPECT_THAT(error(axpy, {float32, 1}, "sm_999"), Has("sm_999", "sm_80, "));
  EXPECT_THAT(error(axpy, {float32, 1}, "gfx9999"), Has("gfx9999", "gfx90a"));
  EXPECT_THAT(error(opencl, {}, "sm_90"), Has("only for spirv64"));
  EXPECT_THAT(error(opencl, {1}, "spirv64"), Has("no templates"));
  EXPECT_THAT(error({axpy_source, ""}, {float32, 1}, "sm_90"), Has("entry"));
  EXPECT_THAT(error_of<InvalidArgument>([] { Template("", "", {.options = {"-arch=sm_80"}}); }),
              Has("as the target"));
}

}  // namespace
}  // namespace test
