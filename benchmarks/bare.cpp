#include "bare.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "core/dtypes.h"
#include "frontends/toolchain.h"
#include "support/paths.h"
#include "vendor/hiprtc.h"
#include "vendor/nvrtc.h"

namespace bench {
namespace {

// Each has a table of its own, so they can't be one program, and takes a while to optimize.
constexpr const char* heavy_source = R"(
template <class T, int N> __device__ T weights[64];
template <class T, int N>
__global__ void heavy(const T* in, T* out) {
  T values[24];
#pragma unroll
  for (int i = 0; i < 24; ++i) values[i] = in[threadIdx.x * 24 + i];
#pragma unroll
  for (int round = 0; round < 10; ++round) {
#pragma unroll
    for (int i = 0; i < 24; ++i) values[i] = tanh(values[i] * weights<T, N>[i + round] + values[(i + N) % 24]);
  }
#pragma unroll
  for (int i = 0; i < 24; ++i) out[threadIdx.x * 24 + i] = values[i];
})";

void check(int status) {
  if (status != 0) throw Error(concat("a bare compile failed with ", status));
}

BareCompiler bare_nvrtc(const frontends::Setup& setup, const Target& target, bool with_own_cache) {
  for (const std::string& companion : setup.companions) os::SharedLibrary{companion};
  std::vector<std::string> options{"-arch=" + target.str(), "-std=c++17"};
  if (setup.version >= 12090 && !with_own_cache) options.emplace_back("--no-cache");
  for (const std::string& dir : setup.include_dirs) options.push_back("-I" + dir);
  const bool is_ptx = target.str().starts_with("compute_");
  return [options, is_ptx, api = vendor::Nvrtc(os::SharedLibrary(setup.library))](
             const std::string& source, const std::string& name) {
    std::vector<const char*> arguments;
    arguments.reserve(options.size());
    for (const std::string& option : options) arguments.push_back(option.c_str());
    void* program = nullptr;
    check(api.create(&program, source.c_str(), "bare.cu", 0, nullptr, nullptr));
    check(api.add_name(program, name.c_str()));
    check(api.compile(program, static_cast<int>(arguments.size()), arguments.data()));
    std::size_t size = 0;
    check((is_ptx ? api.ptx_size : api.cubin_size)(program, &size));
    std::string code(size, '\0');
    check((is_ptx ? api.ptx : api.cubin)(program, code.data()));
    api.destroy(&program);
    return code;
  };
}

BareCompiler bare_hiprtc(const frontends::Setup& setup, const Target& target) {
  const os::SharedLibrary library(setup.library);
  int (*add_name)(void*, const char*) = nullptr;
  library.require(add_name, "hiprtcAddNameExpression");
  const std::string architecture =
      (setup.version < 6000 ? "--gpu-architecture=" : "--offload-arch=") + target.str();
  return [=, api = vendor::Hiprtc(library)](const std::string& source, const std::string& name) {
    std::array arguments{architecture.c_str(), "-std=c++17"};
    void* program = nullptr;
    check(api.create(&program, source.c_str(), "bare.hip", 0, nullptr, nullptr));
    check(add_name(program, name.c_str()));
    check(api.compile(program, arguments.size(), arguments.data()));
    std::size_t size = 0;
    check(api.code_size(program, &size));
    std::string code(size, '\0');
    check(api.code(program, code.data()));
    api.destroy(&program);
    return code;
  };
}

std::vector<Specialization> every_pair(std::initializer_list<DType> dtypes,
                                       std::initializer_list<int> sizes) {
  std::vector<Specialization> all;
  for (const DType dtype : dtypes) {
    for (const int size : sizes) all.push_back({dtype, size});
  }
  return all;
}

}  // namespace

BareCompiler bare_compiler(const Target& target, bool with_own_cache) {
  const Config config = Config::from_environment();
  const bool is_cuda = target.backend() == Backend::cuda;
  frontends::ToolchainSearch search(target.backend(), is_cuda ? config.nvrtc : config.hiprtc,
                                    [](const auto&) { return Digest{}; });
  if (search.at(0) == nullptr) throw ToolchainError(search.remedy());
  const frontends::Setup& setup = search.at(0)->setup;
  return is_cuda ? bare_nvrtc(setup, target, with_own_cache) : bare_hiprtc(setup, target);
}

Workload workload(const std::string& name) {
  const Target target = Target::parse(name == "small_hiprtc" ? "gfx90a" : "sm_90");
  if (name == "heavy") {
    return {target,
            {heavy_source, "heavy"},
            every_pair({float32}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})};
  }
  if (name == "cub") {
    return {target,
            Template::from_file(test::source_file("tests/kernels/block_reduce.cu"), "block_reduce"),
            every_pair({float32, float64, int32, int64}, {32, 64, 96, 128, 192, 256, 512, 1024})};
  }
  return {target,
          {axpy_source, "axpy"},
          every_pair({int8, int16, int32, int64, uint8, uint32, float32, float64},
                     {1, 2, 3, 4, 5, 6, 7, 8})};
}

std::string name_expression(const Workload& work, const Specialization& specialization) {
  const std::vector<std::string> arguments = specialization.arguments();
  return concat(work.source.entry(), '<', info_of(parse_dtype(arguments[0])).cuda_type, ", ",
                arguments[1], '>');
}

bool run_again(std::vector<std::string> arguments) {
  std::string program = os::executable_path();
  std::vector<char*> pointers{program.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t child = 0;
  int status = 1;
  if (::posix_spawn(&child, program.c_str(), nullptr, nullptr, pointers.data(), environ) == 0) {
    ::waitpid(child, &status, 0);
  }
  return status == 0;
}

int run_bare_loop(const std::string& name) {
  const Workload work = workload(name);
  const BareCompiler compile = bare_compiler(work.target);
  for (const Specialization& specialization : work.specializations) {
    compile(work.source.source(), name_expression(work, specialization));
  }
  return 0;
}

}  // namespace bench
