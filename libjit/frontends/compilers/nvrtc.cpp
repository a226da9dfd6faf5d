#include "frontends/compilers/nvrtc.h"

#include "core/architecture.h"
#include "frontends/compilers/calls.h"

namespace kjit::frontends {
namespace {

/// NVRTC opens its builtins by name, and a wheel's copy is on no search path.
os::SharedLibrary open_nvrtc(const Setup& setup) {
  for (const std::string& companion : setup.companions) os::SharedLibrary{companion};
  return os::SharedLibrary(setup.library);
}

}  // namespace

NvrtcCompiler::NvrtcCompiler(const Setup& setup) : library_(open_nvrtc(setup)) {
  int major = 0;
  int minor = 0;
  api_.version(&major, &minor);
  version_ = 1000 * major + 10 * minor;
}

std::vector<std::string> NvrtcCompiler::architectures() const {
  int count = 0;
  api_.architecture_count(&count);
  std::vector<int> numbers(static_cast<std::size_t>(count));
  api_.architectures(numbers.data());
  std::vector<std::string> names;
  names.reserve(numbers.size());
  for (const int number : numbers) names.push_back(CudaArchitecture{number}.str());
  return names;
}

Compilation NvrtcCompiler::compile(const Invocation& call) {
  made_precompiled_header_ = false;
  const auto creates_header = [](const std::string& option) {
    return option.starts_with("--create-pch");
  };
  return compile_program(api_, call, [&](void* program, Compilation& result) {
    if (result.status != 0) return;
    add_output(result, Format::lto_ir, fetch(program, api_.lto_ir_size, api_.lto_ir));
    add_output(result, Format::cubin, fetch(program, api_.cubin_size, api_.cubin));
    add_output(result, Format::ptx, fetch(program, api_.ptx_size, api_.ptx).c_str());
    if (std::ranges::any_of(call.options, creates_header)) check_precompiled_header(program);
  });
}

Compilation NvrtcCompiler::compile_verbatim(const Invocation& call) const {
  return compile_program(api_, call, [&](void* program, Compilation& result) {
    add_answers(result, library_, program, outputs::of_nvrtc,
                [](const std::string& function) { return "nvrtc" + function; });
  });
}

/// If its heap was too small for the header, the next compile gets a larger one.
void NvrtcCompiler::check_precompiled_header(void* program) {
  const int status = api_.pch_status(program);
  made_precompiled_header_ = status == 0;
  std::size_t needed = 0;
  if (status == vendor::Nvrtc::pch_heap_exhausted && api_.pch_heap_needed(program, &needed) == 0) {
    api_.set_pch_heap(needed);
    has_first_heap_ = false;
  }
}

}  // namespace kjit::frontends
