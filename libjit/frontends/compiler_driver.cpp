#include "frontends/compiler_driver.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "frontends/library_identity.h"
#include "frontends/search_paths.h"
#include "os/environment.h"

namespace kjit::frontends {

std::optional<Compiler> requested_driver(const std::vector<std::string>& options, Backend backend) {
  if (options.empty() || backend == Backend::opencl) return std::nullopt;
  const Compiler driver = backend == Backend::cuda ? Compiler::nvcc : Compiler::hipcc;
  const bool is_asked =
      std::ranges::count(options, concat(compiler_option, driver_name(driver))) > 0;
  return is_asked ? std::optional(driver) : std::nullopt;
}

std::string driver_name(Compiler driver) { return driver == Compiler::nvcc ? "nvcc" : "hipcc"; }

std::string find_driver(Compiler driver) {
  std::string search_path = os::variable("PATH");
  for (const auto& where :
       usual_search_paths(driver == Compiler::nvcc ? Backend::cuda : Backend::hip)) {
    search_path += concat(':', os::parent_dir(where.path), "/bin");
  }
  const std::string program = os::find_program(driver_name(driver), search_path);
  return program.empty() ? "" : os::absolute(program);
}

Toolchain driver_toolchain(Compiler driver, const std::string& program, const HashFile& hash_file) {
  using namespace std::string_view_literals;
  // These say where its parts are. No other variable reaches it.
  std::vector<std::string> variables = os::variables_starting(
      std::array{"NVCC_CCBIN="sv, "HIP_PATH="sv, "HIP_CLANG_PATH="sv, "HIP_DEVICE_LIB_PATH="sv,
                 "DEVICE_LIB_PATH="sv, "ROCM_PATH="sv});
  Hasher identity("compiler driver");
  identity.add("revision", revision).add("variables", encode(variables));
  add_build(identity, program, hash_file);
  const std::string helper = os::find_program(driver == Compiler::nvcc ? "gcc" : "clang++");
  if (!helper.empty()) add_build(identity, helper, hash_file);

  Toolchain toolchain({.compiler = driver, .library = program, .include_dirs = {"/"}},
                      driver_name(driver), identity.finish());
  variables.insert(variables.end(),
                   {"PATH=" + os::variable("PATH"), "HIP_PLATFORM=amd", "SOURCE_DATE_EPOCH=0"});
  toolchain.environment = std::move(variables);
  return toolchain;
}

}  // namespace kjit::frontends
