// Calls Khronos's translator for SPIR-V 1.2, which is what OpenCL drivers take. The one extension
// keeps what their vectorizers need to know.
#include "frontends/spirv/ir.h"

#ifdef KJIT_TRANSLATOR_PROGRAM  // Where its library comes without the header.

#include <llvm/Bitcode/BitcodeWriter.h>

#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"

std::string kjit::frontends::spirv::run_translator(llvm::Module& module, std::string& problem) {
  constexpr const char* input = "module.bc";  // In the worker's scratch folder.
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(module, out);
  os::overwrite_file(input, bitcode);
  const os::Finished finished =
      os::run_program({KJIT_TRANSLATOR_PROGRAM, "--spirv-max-version=1.2",
                       "--spirv-ext=+SPV_KHR_no_integer_wrap_decoration", input, "-o", "-"},
                      os::environment());
  problem = finished.err;
  return finished.status == 0 ? finished.out : "";
}

#else

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>

#include <sstream>

std::string kjit::frontends::spirv::run_translator(llvm::Module& module, std::string& problem) {
  const SPIRV::TranslatorOpts options(
      SPIRV::VersionNumber::SPIRV_1_2,
      {{SPIRV::ExtensionID::SPV_KHR_no_integer_wrap_decoration, true}});
  std::ostringstream out;
  return llvm::writeSpirv(&module, options, out, problem) ? std::move(out).str() : "";
}

#endif
