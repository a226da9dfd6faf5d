#include "warm_start.h"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "bare.h"
#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "vendor/gpu.h"

// Each contender is a new process that gets the same kernels one by one, ready to launch, from a
// cache that an earlier process filled. The clock starts once the device's context is there.
namespace bench {
namespace {

constexpr int kernels = 64;
constexpr const char* source = R"(
extern "C" __global__ void axpy(float a, const float* x, float* y, long n) {
  const long first = (blockIdx.x * blockDim.x + threadIdx.x) * (long)N;
  for (long i = first; i < first + N && i < n; ++i) y[i] = a * x[i] + y[i];
})";

void start_kjit(const Device& device, const std::string& folder) {
  Config config = Config::from_environment();
  config.cache_dir = folder + "/kjit";
  Engine engine(config);
  const Template axpy(source, "axpy");
  for (int n = 1; n <= kernels; ++n) engine.kernel(axpy, Specialization().define("N", n), device);
}

/// `code_for` gives a cubin or PTX for a kernel's number.
void load_each(const Device& device, const auto& code_for) {
  const os::SharedLibrary library("libcuda.so.1");
  const vendor::Gpu driver(library, false);
  vendor::Cuda(library).push(device.native());
  for (int n = 1; n <= kernels; ++n) {
    void* module = nullptr;
    void* function = nullptr;
    if (driver.module_load.function(&module, code_for(n).c_str()) != 0 ||
        driver.module_function.function(&function, module, "axpy") != 0) {
      throw Error("the driver refused a kernel");
    }
  }
}

std::string source_for(int n) { return concat("#define N ", n, source); }

/// NVRTC 12.9 and later cache the step from PTX to cubin.
void start_nvrtc(const Device& device) {
  const BareCompiler compile = bare_compiler(device.target(), true);
  load_each(device, [&](int n) { return compile(source_for(n), "axpy"); });
}

/// The program keeps PTX in files of its own, and the driver caches what it makes of that.
void start_driver(const Device& device, const std::string& folder) {
  const Target ptx = Target::parse(replace_all(device.target().str(), "sm_", "compute_"));
  load_each(device, [&](int n) {
    const std::string path = concat(folder, '/', n, ".ptx");
    if (!std::ifstream(path)) std::ofstream(path) << bare_compiler(ptx)(source_for(n), "axpy");
    return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  });
}

void warm_start(State& state, const std::string& contender) {
  const os::ScratchDir folder;
  const auto start = [&] {
    double seconds = 0;
    if (!run_again({warm_start_option, contender, folder.path()})) {
      state.SkipWithError("the contender failed");
    }
    std::ifstream(folder.path() + "/seconds") >> seconds;
    return seconds;
  };
  start();
  for ([[maybe_unused]] auto _ : state) state.SetIterationTime(start());
}

const bool registered = [] {
  if (!os::variable("KJIT_DEVICE").starts_with("cuda")) return false;
  for (const std::string contender : {"kjit", "nvrtc", "driver"}) {
    benchmark::RegisterBenchmark(("warm_start_" + contender).c_str(), warm_start, contender)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

const Ratio over_nvrtc("speed-up: 64 warm kernels, over NVRTC's own cache", "warm_start_nvrtc",
                       "warm_start_kjit", at_least, 1);
const Ratio over_driver("speed-up: 64 warm kernels, over PTX and the driver's cache",
                        "warm_start_driver", "warm_start_kjit", at_least, 1);

}  // namespace

int run_warm_start(const std::string& contender, const std::string& folder) {
  ::unsetenv("CUDA_CACHE_DISABLE");
  ::setenv("CUDA_CACHE_PATH", (folder + "/cuda").c_str(), 1);
  const Device device = Device::open();
  const auto start = std::chrono::steady_clock::now();
  if (contender == "kjit") start_kjit(device, folder);
  if (contender == "nvrtc") start_nvrtc(device);
  if (contender == "driver") start_driver(device, folder);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::ofstream(folder + "/seconds") << took.count();
  return 0;
}

}  // namespace bench
