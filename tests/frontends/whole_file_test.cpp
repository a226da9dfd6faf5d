#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "support/gpu_double.h"
#include "support/sandbox.h"

// Files that were written for nvcc, with host code beside their kernels.
namespace test {
namespace {

constexpr const char* host_side = R"(
#include <omp.h>
#include <sys/time.h>
#include <unistd.h>
#include <cublas_v2.h>
#include <iostream>
#include <vector>
using namespace std;
using std::vector;

#define CHECK(call) do { if (call != cudaSuccess) throw 1; } while (0)
static cublasHandle_t handle;
std::vector<float> data(16);
const std::string label = "} not a brace {";
dim3 block(16, 16);

class Timer {
  timeval start_;
 public:
  Timer() : start_{} { gettimeofday(&start_, nullptr); }
  friend std::ostream& operator<<(std::ostream& out, const Timer&) { return out << '}'; }
};

#ifdef _WIN32
int WINAPI start(int) {
#else
int start() {
#endif
#pragma omp parallel for
  for (int i = 0; i < 1'000; ++i) cout << R"x(}")x" << endl;
  return 0;
}
#if 0
It isn't C++ {
#endif

template <class T> void launch(T* p) try { k<<<1, block>>>(p); CHECK(cudaGetLastError()); } catch (...) {}
template void launch<float>(float*);
int main() { auto f = [] __device__(int) {}; launch(data.data()); }
)";

class WholeFile : public EachFrontend {
 protected:
  std::string error(const Template& source, const Specialization& with = {}) {
    return error_of<CompileError>([&] { compile(source, with); });
  }
  std::string line(int number) const {
    return target == sm_90() ? concat("kernel.cu(", number, ')')
                             : concat("kernel.cu:", number, ':');
  }
};
ON_EACH_FRONTEND(WholeFile);

TEST_P(WholeFile, HostCodeLeavesTheKernelsCodeAsItIsAlone) {
  const std::string kernel = "__global__ void k(float* p) { p[threadIdx.x] *= 3; }\n";
  EXPECT_EQ(compile({kernel + host_side, "k"}).kernels().at(0).resources.registers,
            compile({kernel, "k"}).kernels().at(0).resources.registers);
  EXPECT_EQ(compile({kernel + host_side, ""}).kernels().at(0).parameters.at(0).dtype, float32);
}

TEST_P(WholeFile, WhatKernelsUseStaysHoweverItIsSpelled) {
  write("common.h", R"(
    #pragma once
    #include <cstdio>
    #include <string>
    #define BOTH __host__ __device__
    #define BEGIN namespace app {
    #define END }
    #define PASTE(a, b) a##b
    #define MAKE_KERNEL(name) __global__ void name(float* p) { *p = 0; }
    BEGIN
    enum class Mode { slow, fast };
    typedef struct { float x; } Cell, *CellPointer;
    template <class T> struct Size { static constexpr int value = 0; };
    template <> struct Size<float> { static constexpr int value = 4; };
    struct View {
      float* data;
      cudaStream_t stream;
      View(int n) { cudaMalloc(&data, n); }
      ~View() { cudaFree(data); }
      std::string name() const;
      BOTH float& operator[](int i) const { return data[i]; }
    };
    std::string View::name() const { return "view"; }
    END
    constexpr int twice(int n) { return 2 * n; }
    const int width = twice(8);
    float unmarked(float x) { return x + 1; }
    float pasted_name() { return 2; }
    float (*host_pointer)(float) = unmarked;
    void fill(float*) { fprintf(stderr, "a host function with a device function's name"); }
    __device__ void fill(app::CellPointer cell) { cell->x = width; }
    __global__ void k(app::View view);
    MAKE_KERNEL(other)
    void host_after_macro() { exit(1); })");
  write("body.inc", "int cell_count = 1;\nfill((app::Cell*)view.data + cell_count);");
  const std::string file = write("main.cu", R"(
    #include "common.h"
    __global__ void k(app::View view) {
      static_assert(app::Size<float>::value == 4 && sizeof view == 16);
      #include "body.inc"
      view[(int)app::Mode::fast] = unmarked(PASTE(pasted, _name)());
    }
    int main() {})");
  EXPECT_EQ(compile(Template::from_file(file, "k")).kernels().at(0).parameters.at(0).size, 16);
  EXPECT_EQ(compile(Template::from_file(file)).kernels().size(), 2);
}

TEST_P(WholeFile, NothingThatShapesDeviceCodeIsTakenForHostCode) {
  const Template source(R"cuda(
    #include <endian.h>
    #define HANDLES cudaStream_t stream; cudaEvent_t event;
    constexpr int cudaLanes = 32;
    template <class T> constexpr int width = 1;
    template <> constexpr int width<float> = cudaLanes;
    namespace cudaMath { __device__ double pick(float); }
    __device__ char pick(int);
    using namespace cudaMath;
    struct Layer { int cin; constexpr Layer() : cin(3) {} __host__ Layer(int) {} };
    struct Handles { HANDLES int n; };
    _Pragma("pack(push, 1)") void unused() { exit(1); }
    struct Packed { char c; int n; };
    _Pragma("pack(pop)")
    inline void __check__(int failed) { if (failed) fprintf(stderr, "?"); }
    __global__ void k() {
      register int unused_too;
      static_assert(width<float> == 32 && sizeof(pick(1.5f)) == 8 && Layer().cin == 3);
      static_assert(sizeof(Handles) == 24 && sizeof(Packed) == 5 && __BYTE_ORDER != __BIG_ENDIAN);
    })cuda",
                        "");
  EXPECT_EQ(compile(source).kernels().size(), 1);
}

TEST_P(WholeFile, AMistakeInDeviceCodeIsReportedAsItself) {
  const std::string with_typo = concat(host_side, "__global__ void k(float* p) { *p = typo; }");
  const int its_line = static_cast<int>(std::ranges::count(with_typo, '\n')) + 1;
  EXPECT_THAT(error({with_typo, "k"}),
              AllOf(Has("typo", line(its_line)), Not(Has("omp.h")), Not(Has("host code"))));
  EXPECT_THAT(error({"__global__ void k(int* p) {\n#ifdef __CUDA_ARCH__\n*p = "
                     "typo;\n#endif\n}\nint main() { cudaFree(0); }",
                     "k"}),
              Has("typo", line(3)));
  // With no sign of a host program, nothing is taken for host code.
  EXPECT_THAT(error({"__global__ void k() {}\nint oops oops;", "k"}), Has(line(2)));
  EXPECT_THAT(
      error({"struct A { int n; A() { n = typo; } };\n__global__ void k(int* p) { *p = A().n; }",
             "k"}),
      Has("typo", line(1)));
  EXPECT_THAT(error({"#include \"nccl_config.h\"\n__global__ void k() {}\nint main() {}", "k"}),
              AllOf(Has("'nccl_config.h' is missing"), Not(Has("install"))));
}

/// conda-forge's ROCm comes without it.
bool lacks_hipcc(const Target& target) {
  return target.backend() == Backend::hip && os::variable("CI").empty() &&
         os::find_program("hipcc").empty();
}

TEST_P(WholeFile, AKernelThatNeedsHostCodeIsOfferedACompilerThatTakesIt) {
  if (lacks_hipcc(target)) GTEST_SKIP() << "it needs hipcc";
  EXPECT_THAT(
      error(
          {"#include <vector>\n__global__ void k(int* p) { *p = sizeof(std::vector<int>); }", "k"}),
      Has("host code", target == sm_90()     ? "--compiler=nvcc"
                       : target == spirv64() ? "KJIT_VERSION"
                                             : "--compiler=hipcc"));
}

TEST_P(WholeFile, AnEditToAHeaderThatHadHostCodeIsSeen) {
  const auto source = Template::from_file(
      write("k.cu",
            "#include <vector>\n#include \"n.h\"\n__global__ void k(Data) {}\nint main() {}"),
      "k");
  for (const unsigned size : {4U, 8U}) {
    write("n.h", concat("#include <iostream>\nstruct Data { char bytes[", size, "]; };"));
    EXPECT_EQ(compile(source).kernels().at(0).parameters.at(0).size, size);
  }
  EXPECT_EQ(compile(source).origin(), Origin::disk);
}

TEST_P(WholeFile, TemplatesBesideHostCodeAreBatched) {
  const Template source(
      concat("template <int N> __global__ void k(float* p) { *p = N; }", host_side), "k");
  Engine engine(config);
  const Batch batch =
      engine.submit({{source, {1}, target}, {source, {2}, target}, {source, {3}, target}});
  EXPECT_EQ(batch.get(2).kernels().at(0).name, "k<3>");
}

TEST_P(WholeFile, NvccsMacrosAreDefinedOnlyForASourceThatFailsWithout) {
  compile({R"(
    #if CUDART_VERSION < 12000 || __CUDACC_VER_MAJOR__ < 12 || !defined(__GNUC__) || !(__x86_64__ || __aarch64__)
    #error
    #endif
    __global__ void k() {})",
           "k"});
  compile({"#ifndef CUDA_VERSION\n__global__ void k() {}\n#endif", "k"});
  // Beside host code, a kernel is on the device's side of `__CUDA_ARCH__`, unless that side has
  // PTX.
  compile(
      {"#if __CUDA_ARCH__ >= 700\n__global__ void k() {}\n#endif\nint main() { k<<<1, 1>>>(); }",
       "k"});
  compile({R"(
    __global__ void k(int* p) {
    #ifdef __CUDA_ARCH__
      asm("mov.u32 %0, %%laneid;" : "=r"(*p));
    #endif
    }
    int main() { cudaDeviceReset(); })",
           "k"});
}

TEST_P(WholeFile, OnlyAmdAndHipSourcesSeeHipcc) {
  const auto sees_it = [&](const char* name) {
    return compile({"#ifdef __HIPCC__\n__global__ void k() {}\n#endif", "", {.name = name}})
               .kernels()
               .size() == 1;
  };
  EXPECT_EQ(sees_it("k.cu"), target.backend() == Backend::hip);
  EXPECT_EQ(sees_it("k.hip"), target.backend() != Backend::cuda);
}

TEST_P(WholeFile, ADtypesNameWorksInsideAnArgumentUnlessTheSourceHasItsOwn) {
  const std::string text =
      "template <class A, class B> struct Two { A a; B b; };\ntemplate <class T> __global__ void "
      "k(T) {}\n";
  const auto size_with = [&](const std::string& start, const char* argument) {
    return compile({start + text, "k"}, {argument}).kernels().at(0).parameters.at(0).size;
  };
  EXPECT_EQ(size_with("", "Two<float16, Two<int8, uint8>>"), 4);
  EXPECT_EQ(size_with("struct float16 { float lanes[16]; };", "Two<float16, int32>"), 68);
}

TEST_P(WholeFile, DeepOrLongHostCodeIsNoBurden) {
  std::string text = "__global__ void k() {}\nint main() { cudaFree(0); }\n";
  for (int i = 0; i < 50'000; ++i) text += concat("void f", i, "() { f", i + 1, "(); }\n");
  for (int i = 0; i < 50'000; ++i) text += "struct Host {";
  for (int i = 0; i < 50'000; ++i) text += "};";
  EXPECT_EQ(compile({"#include <iostream>\n" + text, "k"}).kernels().size(), 1);
}

using NvidiaLibraries = Sandbox;

TEST_F(NvidiaLibraries, CubsUmbrellaAndThrustsDeviceHeadersBuild) {
  compile({R"(
    #include <cub/cub.cuh>
    #include <thrust/complex.h>
    #include <thrust/device_vector.h>
    #include <thrust/extrema.h>
    #include <thrust/iterator/counting_iterator.h>
    #include <thrust/random.h>
    __global__ void k(thrust::complex<float>* z, float* x) {
      __shared__ cub::BlockReduce<float, 64>::TempStorage scratch;
      thrust::minstd_rand generator(*thrust::make_counting_iterator(1));
      const auto both = thrust::make_pair(thrust::abs(thrust::exp(*z)), (float)generator());
      *x = cub::BlockReduce<float, 64>(scratch).Sum(thrust::max(both.first, both.second));
    }
    void run() { thrust::device_vector<float> x(4); })",
           "k"},
          {}, sm_90());
}

class CompilerDriver : public EachFrontend {
 protected:
  void SetUp() override {
    if (lacks_hipcc(target)) GTEST_SKIP() << "it needs hipcc";
  }

  TemplateOptions options{.options = {"--compiler=nvcc", "--compiler=hipcc"}};
};
INSTANTIATE_TEST_SUITE_P(, CompilerDriver, testing::Values("sm_90", "compute_90", "gfx90a"),
                         parameter_name);

TEST_P(CompilerDriver, TakesRealHostHeadersAndIsCachedByWhatItRead) {
  options.include_dirs = {path("in clude")};
  options.options.emplace_back("-DSHELL=$(false)");
  const auto source = Template::from_file(write("$(false).cu", R"(
      #include <vector>
      #include "near.h"
      namespace app { template <class T, int N> __global__ void k(const T* x, Near, Far) { static_assert(sizeof(std::vector<T>) > N); } }
      int main() {})"),
                                          "app::k", options);
  write("near.h", "#include <far.h>\nstruct Near { int n; };");
  write("in clude/far.h", "struct Far { char bytes[3]; };");
  const auto parameters = [&] { return compile(source, {float16, 2}).kernels().at(0).parameters; };
  EXPECT_EQ(parameters().at(0).dtype, float16);
  EXPECT_EQ(parameters().at(2).size, 3);
  EXPECT_EQ(stats.compiles, 0);

  write("in clude/far.h", "struct Far { char bytes[5]; };");
  EXPECT_EQ(parameters().at(2).size, 5);
  write("far.h", "#error it is found only for quotes");
  write("near.h", "\n#error edited");
  EXPECT_THAT(error_of<CompileError>(parameters), Has(path("near.h") + ":2"));
}

TEST_P(CompilerDriver, FindsEveryKernelOfAFile) {
  options.headers = {{"memory.h", "using Count = long;"}};
  const Binary binary = compile({R"(
      #include "memory.h"
      extern "C" __global__ void plain(Count) {}
      namespace app { __global__ void twice(float*) {} __global__ void twice(int*) {} })",
                                 "", options});
  std::vector<DType> types;
  for (const KernelInfo& kernel : binary.kernels()) {
    types.push_back(kernel.parameters.at(0).dtype.value());
    EXPECT_EQ(contains(kernel.lowered_name, "Pf"), types.back() == float32);
  }
  EXPECT_THAT(types, testing::UnorderedElementsAre(int64, float32, int32));
}

TEST_P(CompilerDriver, RefusesWhatItsShellWouldRun) {
  options.options.emplace_back("-Xptxas=`false`");
  EXPECT_THAT(error_of<CompileError>([&] { compile({"", "", options}); }), Has("shell"));
  EXPECT_THAT(
      error_of<InvalidArgument>([&] { compile({"", "", {.options = {"--compiler=gcc"}}}); }),
      Has("valid: nvcc, hipcc"));
}

}  // namespace
}  // namespace test
