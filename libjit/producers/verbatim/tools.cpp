#include "producers/verbatim/tools.h"

#include <algorithm>

#include "os/environment.h"

namespace kjit::verbatim {
namespace {

using namespace std::string_view_literals;
using frontends::Compiler;
using frontends::Toolchain;

constexpr std::array nvidia_variables{"NVRTC_"sv,   "__NVRTC"sv,   "NVVM_"sv,
                                      "LIBNVVM_"sv, "NVJITLINK"sv, "PTXAS_"sv};
constexpr std::array amd_variables{"HIPRTC_"sv,
                                   "AMD_COMGR_"sv,
                                   "ROCM_PATH="sv,
                                   "HIP_PATH="sv,
                                   "HIP_DEVICE_LIB_PATH="sv,
                                   "DEVICE_LIB_PATH="sv,
                                   "LLVM_PATH="sv,
                                   "CPATH="sv,
                                   "CPLUS_INCLUDE_PATH="sv};

Compiler compiler_of(ToolKind tool) {
  if (tool == ToolKind::nvjitlink) return Compiler::nvjitlink;
  return tool == ToolKind::nvrtc ? Compiler::nvrtc : Compiler::hiprtc;
}

/// The names that the command may look for along `PATH`.
std::vector<std::string> helpers_of(const Call& call) {
  if (call.tool == ToolKind::ptxas) return {};
  if (call.tool == ToolKind::hipcc) return {"nvcc", "clang", "clang++", "lld", "ld.lld"};
  std::string host = os::variable_in(call.job.environment, "NVCC_CCBIN");
  for (const Argument& argument : call.arguments) {
    if (argument.role == Argument::Role::host_compiler) host = argument.value;
  }
  if (os::is_dir(host)) host += "/gcc";
  return {host.empty() ? "gcc" : host, "as"};
}

}  // namespace

frontends::HashFile Tools::hash_file() {
  return [this](const std::string& path) { return compilers_.hash_library(path); };
}

void Tools::note_compiled_early(const Key& key) {
  const std::lock_guard lock(mutex_);
  compiled_early_.insert(key);
}

bool Tools::take_compiled_early(const Key& key) {
  const std::lock_guard lock(mutex_);
  return compiled_early_.erase(key) > 0;
}

ToolchainPtr Tools::library(ToolKind tool, const std::string& path) {
  std::vector<std::string> variables = os::variables_starting(
      tool == ToolKind::hiprtc ? std::span<const std::string_view>(amd_variables)
                               : nvidia_variables);
  const std::lock_guard lock(mutex_);
  ToolchainPtr& known = known_[encode(std::pair(path, variables))];
  if (!known) {
    known = std::make_shared<const Toolchain>(
        frontends::verbatim_toolchain(compiler_of(tool), path, std::move(variables), hash_file()));
  }
  return known;
}

ToolchainPtr Tools::opencl_driver(const std::string& build_name, const std::string& driver,
                                  const std::string& loader) {
  const std::lock_guard lock(mutex_);
  ToolchainPtr& known = known_[build_name];
  if (!known) {
    Toolchain toolchain = frontends::opencl_toolchain(build_name, driver, hash_file());
    toolchain.setup.is_verbatim = true;
    if (!loader.empty() && loader != os::real_path(driver)) toolchain.setup.companions = {loader};
    known = std::make_shared<const Toolchain>(std::move(toolchain));
  }
  return known;
}

ToolchainPtr Tools::command(const Call& call) {
  const std::string& program = call.job.options.at(0);
  const std::string search_path = os::variable_in(call.job.environment, "PATH");
  Hasher identity("command");
  identity.add("revision", frontends::revision)
      .add("program", build_of(program).value_or(Digest{}));
  for (const std::string& name : helpers_of(call)) {
    identity.add("helper", build_of(os::find_program(name, search_path)).value_or(Digest{}));
  }
  return std::make_shared<const Toolchain>(
      frontends::Setup{.compiler = Compiler::command, .is_verbatim = true},
      std::string(name_of(call.tool)), identity.finish());
}

}  // namespace kjit::verbatim
