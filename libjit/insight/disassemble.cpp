#include <algorithm>

#include "base/text.h"
#include "formats/elf.h"
#include "insight/interface/insight.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folders.h"
#include "os/process.h"

namespace kjit::insight {
namespace {

struct Disassembler {
  const char* program;
  const char* option;
  const char* package;
};

Disassembler disassembler_for(std::string_view code) {
  if (code.starts_with("\x03\x02\x23\x07")) return {"spirv-dis", "--no-color", "SPIRV-Tools"};
  const unsigned machine =
      formats::Elf::matches(code) ? formats::read_at<Elf64_Ehdr>(code, 0).e_machine : 0;
  if (machine == EM_CUDA)
    return {"nvdisasm", "--print-code", "CUDA's toolkit, which CUDA_HOME can name"};
  if (machine == EM_AMDGPU)
    return {"llvm-objdump", "--disassemble", "LLVM and of ROCm, which ROCM_PATH can name"};
  throw Error("this entry holds no PTX, cubin, hsaco or SPIR-V; --binary writes what it does hold");
}

/// The vendors' installations are often not on `PATH`.
std::string search_path() {
  const auto folder = [](const char* variable, const char* usual) {
    const std::string named = os::variable(variable);
    return named.empty() ? usual : named;
  };
  std::vector<std::string> debians = os::entries_starting("/usr/lib", "llvm-");
  std::ranges::reverse(debians);
  return concat(folder("ROCM_PATH", "/opt/rocm"), "/llvm/bin:", os::variable("PATH"), ':',
                folder("CUDA_HOME", "/usr/local/cuda"), "/bin:", join(debians, "/bin:"), "/bin");
}

}  // namespace

std::string disassemble(std::string_view code) {
  const std::string_view text = code.substr(0, code.find('\0'));
  if (contains(text, ".version ") && contains(text, ".target ")) return std::string(text);

  const auto [name, option, package] = disassembler_for(code);
  const std::string program = os::find_program(name, search_path());
  if (program.empty()) throw Error(concat(name, " is not on PATH; it is a part of ", package));
  const os::ScratchDir scratch;
  const std::string file = scratch.path() + "/code";
  os::overwrite_file(file, code);
  os::Finished finished = os::run_program({program, option, file}, os::environment());
  if (finished.status != 0) throw Error(concat(program, " failed: ", trim(finished.err)));
  return std::move(finished.out);
}

}  // namespace kjit::insight
