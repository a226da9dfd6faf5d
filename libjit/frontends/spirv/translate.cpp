#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

#include <cstring>
#include <sstream>
#include <unordered_set>

#include "base/text.h"
#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// SPIR-V has no array of length 0, which is the type of `extern __shared__ T name[]`.
llvm::Type* without_empty_array(llvm::Type* type) {
  if (type->isArrayTy() && type->getArrayNumElements() == 0) {
    return llvm::ArrayType::get(type->getArrayElementType(), 1);
  }
  if (!type->isPointerTy()) return type;
  return without_empty_array(type->getNonOpaquePointerElementType())
      ->getPointerTo(type->getPointerAddressSpace());
}

/// Rewrites what is valid LLVM IR, and that the translator would turn into invalid SPIR-V.
void legalize(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.mutateType(without_empty_array(instruction.getType()));
    if (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      address->setSourceElementType(without_empty_array(address->getSourceElementType()));
      address->setResultElementType(without_empty_array(address->getResultElementType()));
    }
    auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
    auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
    if (select != nullptr && vector != nullptr &&
        !select->getCondition()->getType()->isVectorTy()) {
      select->setCondition(llvm::IRBuilder<>(select).CreateVectorSplat(vector->getNumElements(),
                                                                       select->getCondition()));
    } else if (llvm::isa<llvm::FreezeInst>(instruction)) {
      instruction.replaceAllUsesWith(instruction.getOperand(0));
      instruction.eraseFromParent();
    } else {
      // Unrolling hints must sit in just the right block, and drivers decide for themselves anyway.
      instruction.setMetadata(llvm::LLVMContext::MD_loop, nullptr);
    }
  }
  // Variables come first.
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(function.front())) {
    if (llvm::isa<llvm::AllocaInst>(instruction) && instruction.getPrevNode() != nullptr) {
      instruction.moveBefore(&function.front().front());
    }
  }
  // A block must come after those that dominate it.
  llvm::BasicBlock* previous = nullptr;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    if (previous != nullptr) block->moveAfter(previous);
    previous = block;
  }
}

/// The translator decorates a value once more when a phi refers to it before it is made, as with a
/// loop's counter. Mesa refuses that.
std::string without_repeated_decorations(std::string_view spirv) {
  constexpr std::size_t header_size = 20;
  constexpr std::uint32_t op_decorate = 71;
  std::string kept(spirv.substr(0, header_size));
  std::unordered_set<std::string_view> decorations;
  for (std::size_t at = header_size; at < spirv.size();) {
    std::uint32_t first = 0;
    std::memcpy(&first, &spirv[at], sizeof first);
    const std::string_view instruction = spirv.substr(at, sizeof first * (first >> 16));
    at += instruction.size();
    if ((first & 0xffff) != op_decorate || decorations.insert(instruction).second)
      kept += instruction;
  }
  return kept;
}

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
    types[0] = llvm::PointerType::getWithSamePointeeType(llvm::cast<llvm::PointerType>(types[0]),
                                                         global_space);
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

std::string to_spirv(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) legalize(function);
  }
  module.setTargetTriple("spir64-unknown-unknown");
  std::string problem;
  llvm::raw_string_ostream report(problem);
  std::ostringstream out;
  // 1.2 is what OpenCL drivers take. The extension keeps what their vectorizers need to know.
  const SPIRV::TranslatorOpts options(
      SPIRV::VersionNumber::SPIRV_1_2,
      {{SPIRV::ExtensionID::SPV_KHR_no_integer_wrap_decoration, true}});
  if (llvm::verifyModule(module, &report) || !llvm::writeSpirv(&module, options, out, problem)) {
    throw InvalidArgument("error: it can't be expressed in SPIR-V: " + problem);
  }
  return without_repeated_decorations(out.view());
}

std::string to_spir(const std::string& spirv) {
  llvm::LLVMContext context;
  context.setOpaquePointers(false);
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
