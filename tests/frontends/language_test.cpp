#include "base/text.h"
#include "support/gpu_double.h"
#include "support/sandbox.h"
#include "support/spirv.h"

// CUDA C++ on every back end. The kernels in kernels/ check their own values.
namespace test {
namespace {

constexpr std::array self_checks{"standard_headers", "maths",  "vectors", "small_floats",
                                 "atomics",          "memory", "warps",   "early_return",
                                 "divergent_warps",  "groups", "library"};

Template self_check(const std::string& name) {
  return Template::from_file(source_file("tests/kernels/" + name + ".cu"), "check");
}

class OnDevice : public Sandbox, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, OnDevice, testing::ValuesIn(self_checks), parameter_name);

TEST_P(OnDevice, GivesTheRightValues) {
  const Device device = Device::open(value_device());
  const Buffer failed_line = device.upload(std::vector<int>{0});
  Engine(config)
      .kernel(self_check(GetParam()), {}, device)
      .launch({.grid = 2, .block = 64, .shared = 256}, failed_line, 1);
  EXPECT_THAT(failed_line.to_vector<int>(), ElementsAre(0));
}

using Portable = EachFrontend;
ON_EACH_FRONTEND(Portable);

TEST_P(Portable, EveryFeatureCompilesWithoutAWarning) {
  Engine engine(config);
  for (const char* name : self_checks) {
    const Binary binary = engine.compile(self_check(name), {}, target);
    EXPECT_THAT(binary.log(), Not(Has("embedded/"))) << name;
    EXPECT_EQ(spirv_faults(binary), "") << name;
  }
}

using Amd = Sandbox;

TEST_F(Amd, AHipSourceShufflesOverItsTargetsWavefront) {
  const auto check = [&](const std::string& start, const char* target,
                         std::vector<std::string> options, int lanes) {
    const Template source(start + R"(
      #include <hip/hip_runtime.h>
      __global__ void k(float* p) {
        static_assert(warpSize == LANES && 8 * sizeof(__ballot(1)) == LANES);
        p[threadIdx.x] = __shfl_down(p[threadIdx.x], warpSize / 2);
      })",
                          "k", {.options = std::move(options)});
    EXPECT_EQ(compile(source, Specialization().define("LANES", lanes), Target::parse(target)).log(),
              "");
  };
  check("", "gfx1030", {}, 32);
  check("", "gfx1030", {"-mwavefrontsize64"}, 64);
  check("#undef __AMDGCN_WAVEFRONT_SIZE", "gfx90a", {}, 64);  // As in ROCm 7.2.
}

class Language : public Sandbox {
 protected:
  /// What a kernel prints. Its failure, if any, goes to `error`.
  std::string printed(const Template& source, const Specialization& with = {}) {
    const Kernel kernel = Engine(config).kernel(source, with, device);
    testing::internal::CaptureStdout();
    try {
      kernel.launch({.grid = 2, .block = 2}, 1);
      device.synchronize();
    } catch (const DeviceError& failure) {
      error = failure.what();
    }
    return testing::internal::GetCapturedStdout();
  }

  const Device device = Device::open("cpu");
  std::string error;
};

TEST_F(Language, PointersFromParametersAreNotGenericWhichWouldStopTheVectorizer) {
  const Template source("__global__ void k(float* x, const float* y) { x[threadIdx.x] += *y; }",
                        "k");
  const std::string listing = spirv_listing(Engine(config).compile(source, {}, spirv64()));
  EXPECT_THAT(listing, Has("OpTypePointer CrossWorkgroup"));
  EXPECT_THAT(listing, testing::Not(Has("OpTypePointer Generic")));
}

TEST_F(Language, PrintfPrints) {
  EXPECT_EQ(printed({R"(__global__ void k(int one) {
      if (blockIdx.x + threadIdx.x == 2) printf("%d %lld %zu %5.2f %x %c [%-4s] 100%%\n", -one, 1LL << 40, sizeof one, 1.5f * one, 255, 'z', "a%");
    })",
                     "k"}),
            "-1 1099511627776 4  1.50 ff z [a%  ] 100%\n");
}

TEST_F(Language, PrintfKeepsADoublesPrecision) {
  EXPECT_EQ(
      printed(
          {R"(__global__ void k(int one) { if (blockIdx.x + threadIdx.x == 0) printf("%.1f", 16777217.0 * one); })",
           "k"}),
      "16777217.0");
}

TEST_F(Language, AFailedAssertIsAnErrorAndNotACrash) {
  const Template source(
      "__global__ void k(int one) {\n const int* p = blockIdx.x + threadIdx.x == 2 ? nullptr : "
      "&one;\n"
      "assert(p != nullptr); if (WILL_READ && *(volatile int*)p == 7) printf(\"?\"); }",
      "k", {.name = "guard.cu"});
  EXPECT_THAT(printed(source, Specialization().define("WILL_READ", 1)),
              Has("guard.cu:3", "block [1,0,0], thread [1,0,0]", "p != nullptr"));
  EXPECT_THAT(std::exchange(error, ""), Has("failed an assert"));
  EXPECT_EQ(printed(source, Specialization().define("WILL_READ", 0).define("NDEBUG", 1)), "");
  EXPECT_EQ(error, "");
}

TEST_F(Language, VariablesKeepTheirValuesBetweenLaunches) {
  const Kernel kernel = Engine(config).kernel(
      {"__device__ int calls = 10; __global__ void k(int* out) { *out = atomicAdd(&calls, 1); }",
       "k"},
      {}, device);
  const Buffer out = device.allocate(int32, 1);
  kernel.launch({.block = 3}, out);
  kernel.launch({.block = 1}, out);
  EXPECT_THAT(out.to_vector<int>(), ElementsAre(13));
}

TEST_F(Language, KernelsThatDifferOnlyInTheirDataStayApart) {
  const Template source(
      "__global__ void k(int* p) { const int table[] = {FIRST, 1, 2}; *p = table[threadIdx.x]; }",
      "k");
  Engine engine(config);
  const Buffer out = device.allocate(int32, 1);
  for (const int first : {7, 8}) {
    engine.kernel(source, Specialization().define("FIRST", first), device).launch({}, out);
    EXPECT_THAT(out.to_vector<int>(), ElementsAre(first));
  }
}

TEST_F(Language, ANameOf4000CharactersWorks) {
  const std::string name(4000, 'k');
  const Template source(concat("template <int N> __global__ void ", name, "(int* p) { *p = N; }"),
                        name);
  Engine engine(config);
  for (const char* target : {"sm_90", "gfx90a"}) {
    EXPECT_EQ(engine.compile(source, {4}, Target::parse(target)).kernels().at(0).name,
              name + "<4>");
  }
  const Buffer out = device.allocate(int32, 1);
  engine.kernel(source, {4}, device).launch({}, out);
  EXPECT_THAT(out.to_vector<int>(), ElementsAre(4));
}

TEST_F(Language, WhatOpenClCannotDoIsNamed) {
  Engine engine(config);
  for (const auto& [before, body, named] : std::vector<std::array<std::string, 3>>{
           {"int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }", "*p = f(*p);",
            "recursion, in f(int)"},
           {"int f(int);", "*p = f(1);", "f(int) with no body"},
           {"", "(*(void (**)())p)();", "function pointer"},
           {"", "asm volatile(\"membar.gl;\");", "inline assembly"},
           {"", "printf((char*)p);", "string literal"},
           {"", "*p = __builtin_readcyclecounter();",
            "kernel.cu:2:34: error: k uses the built-in function readcyclecounter"},
           {"", "*p = (_BitInt(70))*p * p[1] >> 40;", "k uses a number of 70 bits"},
           {"", "p = (int*)__builtin_alloca(*p);", "kernel.cu:2:39: error"},
           {"", "*p = clock64();", "clock64"},
           {"__device__ int x; __device__ int* to_x = &x;", "*p = *to_x;",
            "to_x starts out holding an address"}}) {
    const Template source(concat(before, "\n__global__ void k(int* p) { ", body, " }"), "k");
    EXPECT_THAT(error_of<CompileError>([&] { engine.compile(source, {}, spirv64()); }), Has(named))
        << body;
  }
}

TEST_F(Language, BarriersFollowAReturnBesideDynamicSharedMemory) {
  const Template source(R"(__global__ void k(int* x, int n) {
      extern __shared__ int s[];
      s[threadIdx.x] = x[threadIdx.x];
      __syncthreads();
      if (threadIdx.x >= n) return;
      __syncthreads();
      const int mirrored = s[n - 1 - threadIdx.x];
      __syncthreads();
      x[threadIdx.x] = mirrored;
    })",
                        "k");
  const Buffer x = device.upload(std::vector{1, 2, 3, 4});
  Engine(config).kernel(source, {}, device).launch({.block = 4, .shared = 16}, x, 3);
  EXPECT_THAT(x.to_vector<int>(), ElementsAre(3, 2, 1, 4));
}

// These hold on a card only by its scheduling, so they are not among the kernels that check
// themselves.
TEST_F(Language, AWarpRunsInStepThroughVolatileSharedMemoryAndConverges) {
  const auto result_of = [&](const char* body) {
    const Template source(
        concat("__global__ void k(int* x) { const int t = threadIdx.x, lane = t % 32;\n"
               "__shared__ volatile int s[96]; s[t] = 1; __syncthreads();\n",
               body, "}"),
        "k");
    const Buffer x = device.upload(std::vector<int>(80));
    Engine(config).kernel(source, {}, device).launch({.block = 80}, x);
    const std::vector<int> all = x.to_vector<int>();
    return std::vector{all[0], all[5], all[63], all[79]};
  };
  EXPECT_THAT(
      result_of("if (t < 32) for (int d = 32; d; d /= 2) s[t] += s[t + d]; if (t == 0) *x = s[0];"),
      ElementsAre(64, 0, 0, 0));
  EXPECT_THAT(
      result_of("for (int d = 1; d < 32; d *= 2) if (lane >= d) s[t] += s[t - d]; x[t] = s[t];"),
      ElementsAre(1, 6, 32, 16));
  EXPECT_THAT(result_of("if (lane == 7) s[t / 32] = t; x[t] = s[t / 32];"),
              ElementsAre(7, 7, 39, 71));
  EXPECT_THAT(result_of("for (int i = 0; i < 4; ++i) { x[t] += __popc(__activemask());"
                        "  if (lane % 2 == i % 2) x[t] += 100 * __popc(__ballot(1)); }"),
              ElementsAre(3328, 3328, 3328, 1664));
  EXPECT_THAT(result_of("atomicAdd((int*)s + t / 32, 1); x[t] = s[t / 32];"),
              ElementsAre(33, 33, 33, 17));
  EXPECT_THAT(result_of("for (int i = 0; i < 4; ++i) s[t - lane + (lane + i) % 32] = i; "
                        "__syncthreads(); x[t] = s[t];"),
              ElementsAre(3, 3, 3, 3));
  EXPECT_THAT(
      result_of("while (atomicCAS((int*)s, 1, 0) != 1) {} s[1] = s[1] + 1; atomicExch((int*)s, 1);"
                "__syncthreads(); x[t] = s[1];"),
      ElementsAre(81, 81, 81, 81));
  // As from Volta on, threads meet by their mask, at whatever place.
  EXPECT_THAT(result_of("if (lane % 2) x[t] = __shfl_xor_sync(~0U, t, 1); else x[t] = "
                        "-__shfl_xor_sync(~0U, t, 1);"),
              ElementsAre(-1, 4, 62, 78));
}

TEST_F(Language, ASourcesOwnComplexFunctionsWinOverTheLibrarys) {
  const Template source(R"(#include <complex>
    template <class T> __device__ std::complex<T> tanh(std::complex<T>) { return 7; }
    __global__ void k(float* out) { *out = tanh(std::complex<float>(*out)).real(); })",
                        "k");
  const Buffer out = device.upload(std::vector<float>{0});
  Engine(config).kernel(source, {}, device).launch({}, out);
  EXPECT_THAT(out.to_vector<float>(), ElementsAre(7));
}

TEST_F(Language, ClangsBuiltinsThatTheTranslatorLacksAreLowered) {
  const Template source(R"(__global__ void k(long* out, int most, float x) {
      int narrow; long wide; unsigned long size;
      __builtin_prefetch(out + 64);
      *out++ = __builtin_add_overflow(most, 1, &narrow) + 2 * __builtin_sub_overflow(most, 1, &narrow);
      *out++ = __builtin_mul_overflow(most, 2, &narrow) + 2 * __builtin_mul_overflow(-(long)most, (long)most, &wide);
      *out++ = __builtin_mul_overflow(wide, 4L, &wide) + 2 * __builtin_mul_overflow((unsigned long)most << 32, 2UL, &size);
      *out++ = __builtin_lroundf(x) + 10 * __builtin_lrintf(x);
      *out++ = __builtin_bitreverse32(most);
      *out++ = 1000 * __builtin_tanhf(x);
      __atomic_store_n(out, 5, __ATOMIC_RELAXED);
      __hip_atomic_fetch_max(out, __atomic_add_fetch(out, 2, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED, 4);
    })",
                        "k");
  const Buffer out = device.allocate(int64, 7);
  Engine(config).kernel(source, {}, device).launch({}, out, INT_MAX, 2.5F);
  EXPECT_THAT(out.to_vector<std::int64_t>(), ElementsAre(1, 1, 1, 23, 0xfffffffe, 986, 8));
}

TEST_F(Language, CludaWorksInBothLanguages) {
  const char* text = R"(
    #include "cluda.h"
    KERNEL void k(GLOBAL_MEM ga_float* sums, GLOBAL_MEM ga_half* halves GA_DECL_SHARED_PARAM(ga_int, ids)) {
      GA_DECL_SHARED_BODY(ga_int, ids)
      ids[LID_0] = GID_0 * LDIM_0 + LID_0;
      local_barrier();
      atom_add_fg(sums, ids[LDIM_0 - 1 - LID_0]);
      atom_add_eg(halves + 1, ga_float2half(0.5f));
    })";
  for (const char* name : {"k.cu", "k.cl"}) {
    const Buffer sums = device.upload(std::vector<float>{0});
    const Buffer halves = device.upload(std::vector<std::uint16_t>{0, 0});
    std::vector<Argument> arguments{sums, halves};
    if (name == std::string("k.cl")) arguments.emplace_back(LocalMemory{16});
    Engine(config)
        .kernel({text, "k", {.name = name}}, {}, device)
        .launch({.grid = 2, .block = 4, .shared = 16}, arguments);
    EXPECT_THAT(sums.to_vector<float>(), ElementsAre(28)) << name;
    EXPECT_THAT(halves.to_vector<std::uint16_t>(), ElementsAre(0, 0x4400)) << name;
  }
}

}  // namespace
}  // namespace test
