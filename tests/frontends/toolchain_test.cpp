#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "core/architecture.h"
#include "frontends/selection.h"
#include "frontends/toolchain.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"
#include "support/sandbox.h"

namespace test {
namespace {

namespace fs = std::filesystem;

class Toolchains : public Sandbox {
 protected:
  frontends::Setup usual(Backend backend) const {
    frontends::ToolchainSearch search(backend,
                                      backend == Backend::cuda ? config.nvrtc : config.hiprtc,
                                      [](const auto&) { return Digest{}; });
    return search.at(0)->setup;
  }

  /// Installs the usual compiler again under `prefix`, as links, and returns its folder.
  std::string install(Backend backend, const std::string& prefix) const {
    const frontends::Setup setup = usual(backend);
    std::vector<std::string> files = setup.companions;
    files.insert(files.end(), {setup.library, setup.linker});
    std::erase(files, "");
    os::make_dirs(path(prefix + "/lib"));
    for (const std::string& file : files) {
      const fs::path place = path(prefix + "/lib/") + os::file_name(file);
      file == setup.library ? static_cast<void>(fs::copy_file(file, place))
                            : fs::create_symlink(file, place);
    }
    return path(prefix + "/lib");
  }

  /// Makes a library another build of itself.
  static void rebuild(const std::string& link) {
    const std::string bytes = os::read_file(link).value();
    fs::remove(link);
    std::ofstream(link, std::ios::binary) << bytes << "patched";
  }

  const std::string needs_every_header =
      "#include <cooperative_groups.h>\n#include <mma.h>\n#include <cub/version.cuh>\n"
      "__global__ void k() {}";
  const std::string nvrtc12 = downloaded("nvrtc12/nvidia/cuda_nvrtc/lib");
};

TEST_F(Toolchains, AnotherCompilerMissesAndTheEarlierOneStillHits) {
  const std::string first = compile(axpy, {float32, 1}, sm_90()).compiler();
  const std::string setting = std::exchange(config.nvrtc, nvrtc12);
  EXPECT_EQ(compile(axpy, {float32, 1}, sm_90()).compiler(), "NVRTC 12.9");
  EXPECT_EQ(stats.misses_compiler, 1);
  config.nvrtc = setting;
  EXPECT_EQ(compile(axpy, {float32, 1}, sm_90()).compiler(), first);
  EXPECT_EQ(stats.disk_hits, 1);
}

TEST_F(Toolchains, TheSameBuildHitsAnywhereAndAnotherBuildMisses) {
  for (const Target& target : {sm_90(), Target::parse("gfx90a")}) {
    const Backend backend = target.backend();
    const frontends::Setup setup = usual(backend);
    compile(axpy, {float32, 1}, target);
    const std::string dir = install(backend, target.str());
    (backend == Backend::cuda ? config.nvrtc : config.hiprtc) = dir;
    EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::disk);
    // The builtins, or the library with the device code; then the compiler itself.
    for (const std::string& library : {setup.companions.at(0), setup.library}) {
      rebuild(dir + '/' + os::file_name(library));
      EXPECT_EQ(compile(axpy, {float32, 1}, target).origin(), Origin::compiled) << library;
      EXPECT_EQ(stats.misses_compiler, 1);
    }
  }
}

TEST_F(Toolchains, AnUpgradeUnderARunningEngineGetsANewWorker) {
  const std::string name = os::file_name(usual(Backend::cuda).library);
  config.nvrtc = install(Backend::cuda, "kit");
  Engine engine(config);
  engine.compile(axpy, {float32, 1}, sm_90());
  rebuild(config.nvrtc + '/' + name);
  engine.compile(axpy, {float32, 2}, sm_90());
  EXPECT_EQ(engine.stats().workers_started, 2);
  EXPECT_EQ(compile(axpy, {float32, 2}, sm_90()).origin(), Origin::disk);
}

TEST_F(Toolchains, ABundleNeedsNoneOfTheCompilersHeaders) {
  const Template source("#include <cuda_fp16.h>", "");
  compile(source, {}, sm_90());
  Cache(config).export_bundle(path("b"));
  config.nvrtc = install(Backend::cuda, "libraries only");
  config.bundles = {path("b")};
  EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::bundle);
}

TEST_F(Toolchains, AnotherBuildOfLlvmMisses) {
  const std::vector<std::string> command{"compile", write("k.cl", "kernel void k() {}"), "--target",
                                         "spirv64"};
  EXPECT_THAT(kcache(command).out, Has("compiled"));
  const std::vector<std::string> ldd{"ldd", usual(Backend::opencl).library};
  const Outcome linked = Child(ldd).wait();
  const std::size_t at = linked.out.find("=> ", linked.out.find("libLLVMSPIRVLib")) + 3;
  const std::string translator = linked.out.substr(at, linked.out.find(' ', at) - at);
  write("lib/" + os::file_name(translator), os::read_file(translator).value());
  const std::vector<std::string> variables{"LD_LIBRARY_PATH=" + path("lib")};
  EXPECT_THAT(kcache(command, variables).out, Has("disk"));
  rebuild(path("lib/") + os::file_name(translator));
  // conda's compiler gives programs a search path that comes before this one.
  const bool is_loaded = contains(Child(ldd, variables).wait().out, path("lib"));
  EXPECT_THAT(kcache(command, variables).out, Has(is_loaded ? "compiled" : "disk"));
}

TEST_F(Toolchains, AnEditToTheCompilersHeadersMisses) {
  const Template source("#include <vendor.h>", "");
  config.nvrtc = install(Backend::cuda, "kit");
  write("kit/include/vendor.h", "// 1");
  compile(source, {}, sm_90());
  EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::disk);
  write("kit/include/cccl/vendor.h", "// 2");
  EXPECT_EQ(compile(source, {}, sm_90()).origin(), Origin::compiled);
  EXPECT_EQ(stats.misses_header, 1);
}

TEST_F(Toolchains, AreFoundWherePeopleHaveThem) {
  const std::string file = write("k.cu", "__global__ void k() {}");
  os::make_dirs(path("venv/lib/python3.12"));
  fs::create_directory_symlink(downloaded("nvrtc12"), path("venv/lib/python3.12/site-packages"));
  const std::string prefix = os::parent_dir(nvrtc12);
  for (const std::string& variable :
       {"KJIT_NVRTC=" + nvrtc12 + "/libnvrtc.so.12", "KJIT_NVRTC=" + prefix,
        "VIRTUAL_ENV=" + path("venv"), "PYTHONPATH=" + downloaded("nvrtc12"),
        "CONDA_PREFIX=" + prefix, "CUDA_HOME=" + prefix}) {
    // Only CUDA 12 knows sm_61, so a newer compiler that is found first is passed over.
    EXPECT_EQ(kcache({"compile", file, "--target", "sm_61"},
                     {"KJIT_NVRTC=", "KJIT_RECOMPILE=1", variable})
                  .status,
              0)
        << variable;
  }
  in_child([&] {
    const os::SharedLibrary loaded(nvrtc12 + "/libnvrtc.so.12");
    config.nvrtc = "";
    EXPECT_EQ(compile(axpy, {float32, 1}, sm_90()).compiler(), "NVRTC 12.9");
  });
  const std::string rocm = os::parent_dir(install(Backend::hip, "rocm"));
  EXPECT_THAT(kcache({"doctor"}, {"KJIT_HIPRTC=", "KJIT_NVRTC=none", "ROCM_PATH=" + rocm}).out,
              Has(" at " + rocm + "/lib/", "(ROCM_PATH)"));
}

TEST_F(Toolchains, AWheelWithoutCcclTakesTheHeadersOfItsOwnVersion) {
  const std::string wheel = install(Backend::cuda, "packages/nvidia/cu13");
  const std::string file = write("k.cu", needs_every_header);
  const std::string path_variable =
      concat("PYTHONPATH=", path("packages"), ':', os::variable("PYTHONPATH"));
  const Outcome outcome = kcache({"compile", file, "-t", "sm_90"}, {"KJIT_NVRTC=", path_variable});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  in_child([&] {
    ::setenv("PYTHONPATH", path_variable.substr(11).c_str(), 1);
    config.nvrtc = "";
    EXPECT_THAT(usual(Backend::cuda).library, Has(wheel));
  });
}

TEST_F(Toolchains, AWheelThatCanNotBeCompletedRanksBehindAWholeToolkit) {
  // As PyTorch installs them. A link would lead to the folder that has CCCL too.
  for (const char* wheel : {"cuda_nvrtc", "cuda_runtime"}) {
    os::make_dirs(path("packages/nvidia"));
    fs::copy(downloaded("nvrtc12/nvidia/") + wheel, path("packages/nvidia/") + wheel,
             fs::copy_options::recursive);
  }
  in_child([&] {
    ::setenv("PYTHONPATH", concat(path("packages"), ':', os::variable("PYTHONPATH")).c_str(), 1);
    config.nvrtc = "";
    EXPECT_THAT(compile({needs_every_header, ""}, {}, sm_90()).compiler(), Has("NVRTC 13"));
    EXPECT_EQ(compile(axpy, {float32, 1}, Target::parse("sm_61")).compiler(), "NVRTC 12.9");
  });
}

TEST_F(Toolchains, AProductOfFloat32NeedsNoneOfCudasHeaders) {
  config.nvrtc = install(Backend::cuda, "libraries only");
  const auto source =
      Template::from_file(source_file("runtime/kernels/product_gpu.cu"), "product_gpu");
  for (const char* target : {"sm_75", "sm_90"}) {
    EXPECT_THAT(compile(source, {float32, false, 0, true, false, 64, 64, 8}, Target::parse(target))
                    .kernels(),
                testing::SizeIs(1));
  }
}

TEST(Tegra, SharesNoCubinWithAnyOtherGpu) {
  const auto sm = [](int number) { return Target::parse(concat("sm_", number)); };
  for (const int tegra : {53, 62, 72, 87, 101}) {
    EXPECT_TRUE(can_run(sm(tegra), sm(tegra)));
    EXPECT_TRUE(can_run(sm(tegra), Target::parse("compute_50")));
    for (const int card : {50, 52, 60, 61, 70, 75, 80, 86, 89, 100, 103}) {
      EXPECT_FALSE(can_run(sm(card), sm(tegra)) || can_run(sm(tegra), sm(card)))
          << tegra << ' ' << card;
      EXPECT_THAT(runnable_targets(sm(card)), Not(testing::Contains(sm(tegra))));
    }
  }
  EXPECT_FALSE(can_run(sm(103), Target::parse("compute_101f")) ||
               can_run(sm(101), Target::parse("sm_100f")));

  const std::vector<frontends::Capabilities> nvrtc_12_8{
      {"NVRTC 12.8", 12080, {"sm_70", "sm_72", "sm_80", "sm_86", "sm_87", "sm_100", "sm_101"}}};
  for (const auto& [card, target] : {std::pair{103, "sm_100"},
                                     {89, "sm_86"},
                                     {75, "sm_70"},
                                     {87, "sm_87"},
                                     {110, "compute_101"}}) {
    EXPECT_EQ(frontends::choose_for_device(nvrtc_12_8, sm(card), 13000).value().target.str(),
              target);
  }
}

TEST_F(Toolchains, AMissingOrBrokenOneSaysWhatToDo) {
  compile(axpy, {float32, 1}, sm_90());
  config.nvrtc = "none";
  EXPECT_EQ(compile(axpy, {float32, 1}, sm_90()).origin(), Origin::disk);
  EXPECT_THAT(error_of<ToolchainError>([&] { compile(axpy, {float32, 2}, sm_90()); }),
              AllOf(Has("unset KJIT_NVRTC", "KJIT_NVRTC is none"), Not(Has("install"))));
  config.nvrtc = write("libnvrtc.so.13", "not a library");
  EXPECT_THAT(error_of<ToolchainError>([&] { compile(axpy, {float32, 2}, sm_90()); }),
              Has(config.nvrtc, "can't be used"));
  EXPECT_THAT(
      kcache({"compile", write("k.cu", ""), "-t", "sm_90"}, {"KJIT_WORKER_DIR=/nowhere"}).err,
      Has("KJIT_WORKER_DIR"));
}

TEST_F(Toolchains, AWorkersMissingLibraryIsNamedWithARemedy) {
  std::string program = os::read_file(built("libexec/kjit/kjit-worker-spirv")).value();
  program.replace(program.find("libclang-cpp.so."), 18, "libclang-cpp.so.99");
  ::chmod(write("workers/kjit-worker-spirv", program).c_str(), 0700);
  const Outcome outcome =
      kcache({"compile", write("k.cu", "__global__ void k() {}"), "--target", "spirv64"},
             {"KJIT_WORKER_DIR=" + path("workers")});
  EXPECT_THAT(outcome.err, Has("libclang-cpp.so.99", "kjit's wheels"));
}

TEST_F(Toolchains, DoctorChecksEverythingAndGivesRemedies) {
  const Outcome healthy = kcache({"doctor"});
  EXPECT_THAT(healthy.out, Has("NVRTC 1", "hipRTC ", "clang ", "searched:", "ok: it ran a kernel",
                               path("cache")));
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  // The hooks of `kcache run` can't bring a sanitizer into a program that has started.
  EXPECT_THAT(healthy.out, Has("kcache run\n  FAULT", "\n1 fault"));
#else
  EXPECT_EQ(healthy.status, 0);
  EXPECT_THAT(healthy.out, Has("no faults"));
#endif

  const Outcome sick =
      kcache({"doctor", "--json"},
             {"KJIT_NVRTC=/no/libnvrtc.so", "KJIT_HIPRTC=none",
              "KJIT_BUNDLES=" + write("b", "junk"), "OCL_ICD_VENDORS=" + path("cache")});
  EXPECT_EQ(sick.status, 1);
  EXPECT_THAT(sick.out, Has("no compiler at /no/libnvrtc.so", "unset KJIT_NVRTC", "kcache export",
                            "pocl-opencl-icd", R"("ok": false)"));
}

}  // namespace
}  // namespace test
