#include "base/text.h"
#include "os/files.h"
#include "support/sandbox.h"
#include "support/spirv.h"

// Other people's kernels, unchanged, from the packages that scripts/install-test-deps fetches.
namespace test {
namespace {

using ThirdParty = EachFrontend;
ON_EACH_FRONTEND(ThirdParty);

TEST_P(ThirdParty, CudaFilesCompileUnchanged) {
  struct File {
    const char* path;
    const char* entry = "";
    const char* specialization = "";
    bool uses_textures = false;
  };
  Engine engine(config);
  std::size_t kernels = 0;
  for (const File& file : std::vector<File>{
           {"nabu/cuda/src/backproj.cu"},
           {"nabu/cuda/src/clip_circle.cu"},
           {"nabu/cuda/src/convolution.cu"},
           {"nabu/cuda/src/halftomo.cu"},
           {"nabu/cuda/src/helical.cu"},
           {"nabu/cuda/src/helical_padding.cu"},
           {"nabu/cuda/src/hierarchical_backproj.cu"},
           {"nabu/cuda/src/histogram.cu"},
           {"nabu/cuda/src/interpolation.cu"},
           {"nabu/cuda/src/medfilt.cu"},
           {"nabu/cuda/src/normalization.cu"},
           {"nabu/cuda/src/padding.cu"},
           {"nabu/cuda/src/flatfield.cu", "", "N_FLATS=2,N_DARKS=1"},
           {"nabu/cuda/src/proj.cu", "", "", true},
           {"nabu/cuda/src/rotation.cu", "", "", true},
           {"httomolibgpu/cuda_kernels/generate_mask.cu"},
           {"httomolibgpu/cuda_kernels/median_kernel.cu", "median_general_kernel3d", "float32,3"},
           {"httomolibgpu/cuda_kernels/remove_nan_inf.cu", "remove_nan_inf", "float32"},
           {"tike/operators/cupy/grid.cu", "make_grids", "float32,float32"},
           {"tike/operators/cupy/convolution.cu", "adj_patch", "float2,float2,float32"}}) {
    const auto source = Template::from_file(downloaded("kernels/") + file.path, file.entry);
    const auto build = [&] {
      return engine.compile(source, Specialization::parse(file.specialization), target);
    };
    if (file.uses_textures && target == spirv64()) {
      EXPECT_THAT(error_of<CompileError>(build), Has("cudaTextureObject_t"));
      continue;
    }
    const Binary binary = build();
    EXPECT_THAT(binary.kernels(), Not(IsEmpty())) << file.path;
    EXPECT_EQ(spirv_faults(binary), "") << file.path;
    kernels += binary.kernels().size();
  }
  EXPECT_GE(kernels, 30);
}

TEST_P(ThirdParty, LibgpuarrayKernelsCompileUnchanged) {
  Engine engine(config);
  const auto types = Specialization::parse(
      "DTYPE_INPUT_0=float,DTYPE_INPUT_1=float,DTYPE_INPUT_2=float,DTYPE_OUTPUT_0=float");
  std::size_t kernels = 0;
  for (const char* name : {"pool.c", "pool_ave_grad.c", "pool_max_grad.c", "corr_gemm.c"}) {
    // Each kernel stands between a `#kernel` line and the next directive of that kind.
    const std::string file =
        os::read_file(downloaded("kernels/aesara/gpuarray/c_code/") + name).value();
    for (std::size_t at = file.find("\n#kernel"); at != file.npos;
         at = file.find("\n#kernel", at)) {
      at = file.find('\n', at + 1);
      const std::string text =
          file.substr(at, std::min(file.find("\n#kernel", at), file.find("\n#section", at)) - at);
      kernels += engine.compile({text, ""}, types, target).kernels().size();
      if (target != spirv64()) continue;
      EXPECT_EQ(spirv_faults(engine.compile({text, "", {.name = "kernel.cl"}}, types, target)), "")
          << name;
    }
  }
  EXPECT_EQ(kernels, 12);
}

class Darktable : public Sandbox {
 protected:
  void SetUp() override {
    if (is_left_out("darktable")) GTEST_SKIP() << "it needs apt";
  }
};

TEST_F(Darktable, EveryKernelFileGivesValidSpirv) {
  Engine engine(config);
  int files = 0;
  for (const std::string& file :
       os::entries_starting(downloaded("darktable/usr/share/darktable/kernels"), "")) {
    if (!file.ends_with(".cl")) continue;
    EXPECT_EQ(spirv_faults(engine.compile(Template::from_file(file), {}, spirv64())), "") << file;
    ++files;
  }
  EXPECT_GE(files, 36);
}

TEST_F(Darktable, KcacheCompilesAFileAndFindsItAgain) {
  const std::vector<std::string> command{
      "compile",      downloaded("darktable/usr/share/darktable/kernels/bloom.cl"),
      "--target",     "spirv64",
      "--json",       "-o",
      path("out.spv")};
  EXPECT_THAT(kcache(command).out, Has(R"("origin": "compiled")", "bloom_threshold"));
  EXPECT_THAT(kcache(command).out, Has(R"("origin": "disk")"));
  EXPECT_EQ(spirv_faults(Binary::from_file(path("out.spv"))), "");
}

}  // namespace
}  // namespace test
