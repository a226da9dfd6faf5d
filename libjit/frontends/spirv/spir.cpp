// Turns SPIR-V into the bitcode that older drivers take, such as PoCL 3.1.
#include <llvm/Config/llvm-config.h>

#include "frontends/spirv/ir.h"

#if LLVM_VERSION_MAJOR == 15

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/Bitcode/BitcodeWriter.h>

#include <sstream>

#include "base/text.h"

namespace kjit::frontends::spirv {
namespace {

/// SPIR 1.2 can't ask where a pointer points. On a CPU all memory is alike.
void take_pointers_as_global(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::CallInst* call : calls_to(function, to_global_name)) {
      call->replaceAllUsesWith(
          llvm::IRBuilder<>(call).CreatePointerCast(call->getArgOperand(0), call->getType()));
      call->eraseFromParent();
    }
  }
}

/// SPIR 1.2 has no generic pointers, so its libraries have no atomics for them. Those left are
/// taken to be global, which on a CPU is right for local memory too.
void make_atomics_global(llvm::Module& module) {
  for (llvm::Function& generic : llvm::make_early_inc_range(module)) {
    const std::string name = generic.getName().str();
    if (!generic.isDeclaration() || !contains(name, "atom") || !contains(name, "PU3AS4")) continue;
    std::vector<llvm::Type*> types = generic.getFunctionType()->params();
    types[0] = in_space(types[0], global_space);
    llvm::FunctionCallee global =
        module.getOrInsertFunction(replace_all(name, "PU3AS4", "PU3AS1"),
                                   llvm::FunctionType::get(generic.getReturnType(), types, false));
    llvm::cast<llvm::Function>(global.getCallee())->setCallingConv(generic.getCallingConv());
    for (llvm::User* user : llvm::make_early_inc_range(generic.users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      call->setArgOperand(
          0, llvm::IRBuilder<>(call).CreateAddrSpaceCast(call->getArgOperand(0), types[0]));
      call->setCalledFunction(global);
    }
    generic.eraseFromParent();
  }
}

/// PoCL's library has no memory fences under their SPIR names. LLVM's own instruction serves.
void use_native_fences(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (const char* name : {"_Z9mem_fencej", "_Z14read_mem_fencej", "_Z15write_mem_fencej"}) {
      for (llvm::CallInst* call : calls_to(function, name)) {
        llvm::IRBuilder<>(call).CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
        call->eraseFromParent();
      }
    }
  }
  run_passes(module, "strip-dead-prototypes");
}

}  // namespace

std::string to_spir(const std::string& spirv) {
  llvm::LLVMContext context;
  prefer_typed_pointers(context);
  SPIRV::TranslatorOpts options;
  options.enableAllExtensions();
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::OpenCL12);
  std::istringstream in(spirv);
  std::string problem;
  llvm::Module* read = nullptr;
  if (!llvm::readSpirv(context, options, in, read, problem)) {
    throw InvalidArgument("error: the SPIR-V can't be turned into SPIR, which this device needs: " +
                          problem);
  }
  const std::unique_ptr<llvm::Module> module(read);
  take_pointers_as_global(*module);
  make_atomics_global(*module);
  use_native_fences(*module);
  std::string bitcode;
  llvm::raw_string_ostream out(bitcode);
  llvm::WriteBitcodeToFile(*module, out);
  return bitcode;
}

}  // namespace kjit::frontends::spirv

#else

std::string kjit::frontends::spirv::to_spir(const std::string&) {
  throw InvalidArgument(
      "error: this OpenCL driver takes no SPIR-V, and can't read the bitcode of "
      "LLVM " LLVM_VERSION_STRING
      "; use a newer driver, or a kjit that is built with LLVM 15, as its wheels are");
}

#endif
