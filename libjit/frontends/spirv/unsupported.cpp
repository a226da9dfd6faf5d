// The translator ends the process on much that it doesn't know, so that is refused before it looks.
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "base/text.h"
#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

constexpr std::string_view translated_intrinsics =
    "abs annotation assume bswap ceil copysign cos ctlz ctpop cttz dbg exp exp2 expect fabs floor "
    "fma "
    "fmuladd fshl fshr invariant lifetime log log10 log2 maximum maxnum memcpy memmove memset "
    "minimum "
    "minnum nearbyint pow powi rint round roundeven sin smax smin sqrt trap trunc umax umin";

/// The prelude declares OpenCL's built-ins as pure, but for these few. Any other function without a
/// body was the user's to define.
bool is_cuda_builtin(const llvm::Function& function) {
  const std::string name = function.getName().str();
  return (function.doesNotAccessMemory() && name.starts_with("_Z")) || name == barrier_name ||
         name == "_Z9mem_fencej" || name == "printf" || name.starts_with("__kjit_");
}

/// Each of these gives what is wrong, or nothing.
std::string fault_of_type(const llvm::Type& type) {
  if (type.isVectorTy()) {
    const unsigned size = llvm::cast<llvm::FixedVectorType>(type).getNumElements();
    if (size != 2 && size != 3 && size != 4 && size != 8 && size != 16)
      return concat("a vector of ", size, " numbers");
  }
  const unsigned bits = type.getScalarSizeInBits();
  if (bits == 0 || bits == 1 || bits == 8 || bits == 16 || bits == 32 || bits == 64) return "";
  return concat("a number of ", bits, " bits");
}

std::string fault_of_call(const llvm::CallInst& call, Language language) {
  const llvm::Function* callee = call.getCalledFunction();
  if (call.isInlineAsm()) return "inline assembly";
  if (callee == nullptr) return "a function pointer or a virtual function";
  const std::string name = callee->getName().str();
  if (callee->isIntrinsic()) {
    const bool is_known = contains_word(translated_intrinsics, split(name, '.')[1]) ||
                          name.starts_with("llvm.usub.sat");
    return is_known ? "" : concat("the built-in function ", std::string_view(name).substr(5));
  }
  if (language != Language::cuda) return "";
  if (!callee->isDeclaration()) return "recursion, in " + demangle(name);
  return is_cuda_builtin(*callee)
             ? ""
             : concat("a call to ", demangle(name), " with no body in this source");
}

std::string fault_of(const llvm::Instruction& instruction, Language language) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    if (std::string fault = fault_of_call(*call, language); !fault.empty()) return fault;
  }
  if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    if (!llvm::isa<llvm::Constant>(variable->getArraySize()))
      return "an array whose size is not a constant";
  }
  if (const auto* atomic = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    if (atomic->isFloatingPointOperation() || atomic->getOperation() == llvm::AtomicRMWInst::Nand) {
      return "the atomic operation " + atomic->getOperationName(atomic->getOperation()).str();
    }
  }
  if (llvm::isa<llvm::VAArgInst, llvm::IndirectBrInst>(instruction))
    return instruction.getOpcodeName();
  for (const llvm::Use& operand : instruction.operands()) {
    if (std::string fault = fault_of_type(*operand->getType()); !fault.empty()) return fault;
  }
  return fault_of_type(*instruction.getType());
}

/// The innermost line that is not in kjit's own headers, as clang starts a message with it.
std::string place_of(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at != nullptr;
       at = at->getInlinedAt()) {
    const std::string file = at->getFilename().str();
    if (contains(file, "@kjit/embedded/")) continue;
    return concat(file, ':', at->getLine(), ':', at->getColumn(), ": ");
  }
  return "";
}

}  // namespace

void refuse_unsupported(llvm::Function& function, const std::string& name, Language language) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const std::string fault = fault_of(instruction, language); !fault.empty()) {
      throw Unsupported(concat(place_of(instruction), "error: ", name, " uses ", fault,
                               ", which OpenCL can't do"));
    }
  }
}

}  // namespace kjit::frontends::spirv
