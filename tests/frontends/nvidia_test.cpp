#include "base/text.h"
#include "support/gpu_double.h"
#include "support/sandbox.h"

namespace test {
namespace {

using Nvidia = Sandbox;

TEST_F(Nvidia, ItsOwnHeadersAreFoundUnasked) {
  const Template source(R"(
    #include <cstdint>
    #include <limits>
    #include <utility>
    #include <cuda.h>
    #include <cuda_runtime.h>
    #include <cuda_fp16.h>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    #include <cooperative_groups.h>
    #include <cuda/std/tuple>
    #include <cuda/atomic>
    #include <cub/warp/warp_reduce.cuh>
    #include <array>
    #include <cmath>
    static_assert(cuda::std::is_same_v<cuda::std::int64_t, std::int64_t>);
    __global__ void k(const __grid_constant__ CUtensorMap map, __nv_bfloat16* p) { cooperative_groups::this_grid().sync(); })",
                        "k");
  const Parameter map = compile(source, {}, sm_90()).kernels().at(0).parameters.at(0);
  EXPECT_EQ(map.size, 128);
  EXPECT_GE(map.alignment, 64);
}

TEST_F(Nvidia, CuteWithTmaCompiles) {
  const auto source =
      Template::from_file(source_file("tests/kernels/tma_copy.cu"), "tma_copy",
                          {.include_dirs = {downloaded("cutlass/cutlass_library/source/include")}});
  Engine engine(config);
  EXPECT_THAT(std::string(engine.compile(source, {}, Target::parse("compute_90a")).code()),
              Has("cp.async.bulk.tensor"));
  const Binary cubin = engine.compile(source, {}, Target::parse("sm_90a"));
  EXPECT_EQ(Binary::from_bytes(std::string(cubin.code())).target().str(), "sm_90a");
}

TEST_F(Nvidia, ResourcesAgreeWithTheAssembler) {
  const Template source(
      "struct Big { char bytes[5000]; };\n"
      "__global__ void __launch_bounds__(128) k(int* p, Big b) { volatile int s[50]; s[*p] = "
      "b.bytes[1]; *p = s[p[1]]; }",
      "k", {.options = {"--ptxas-options=-v"}});
  const Binary binary = compile(source, {}, sm_90());
  const Resources& used = binary.kernels().at(0).resources;
  EXPECT_THAT(binary.log(), Has(concat("Used ", used.registers, " registers"),
                                concat(' ', used.stack_bytes, " bytes stack frame")));
  EXPECT_EQ(used.max_threads, 128);
  EXPECT_EQ(Binary::from_bytes(std::string(binary.code())).kernels().at(0).parameters.at(1).size,
            5000);
}

TEST_F(Nvidia, PtxBecomesACubin) {
  const Binary ptx = compile({"extern \"C\" __global__ void k(int* p, short n) { *p = n; }", "k"},
                             {}, Target::parse("compute_80"));
  const std::string file = write("k.ptx", ptx.code());
  const Binary cubin = compile(Template::from_file(file, "k"), {}, sm_90());
  EXPECT_EQ(cubin.format(), Format::cubin);
  EXPECT_EQ(cubin.kernels().at(0).parameters.at(1).size, 2);
  EXPECT_THAT(error_of<CompileError>([&] { compile(Template::from_file(file, "j"), {}, sm_90()); }),
              Has("valid: k"));
  write("k.ptx", replace_all(ptx.code(), "ret;", "retreat;"));
  EXPECT_THAT(error_of<CompileError>([&] { compile(Template::from_file(file), {}, sm_90()); }),
              Has("retreat"));
}

TEST_F(Nvidia, SeveralSourcesLink) {
  gpu_double("cuda");
  const Device device = Device::open("cuda");
  for (const char* option : {"-rdc=true", "-dlto"}) {
    const auto parts = [&](Engine& engine) {
      return std::vector{
          engine.compile({"__device__ int twice(int);\ntemplate <class T> __global__ void k(T* p) "
                          "{ *p = twice(*p); }",
                          "k",
                          {.options = {option}}},
                         {int32}, device.target()),
          engine.compile(
              {"__device__ int twice(int x) { return 2 * x; }", "", {.options = {option}}}, {},
              device.target())};
    };
    Engine engine(config);
    const Kernel kernel =
        engine.load(engine.link(parts(engine), device.target()), device).kernel("k<int>");
    EXPECT_EQ(kernel.info().parameters.at(0).str(), "int32*") << option;
    EXPECT_THAT(error_of<CompileError>([&] { engine.link({parts(engine)[0]}, device.target()); }),
                Has("twice"))
        << option;
    Engine again(config);
    EXPECT_EQ(again.link(parts(again), device.target()).origin(), Origin::disk) << option;
  }
}

}  // namespace
}  // namespace test
