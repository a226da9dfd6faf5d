#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

#include <cstring>
#include <unordered_set>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// SPIR-V has no array of length 0, which is the type of `extern __shared__ T name[]`.
llvm::Type* without_empty_array(llvm::Type* type) {
  if (type->isArrayTy() && type->getArrayNumElements() == 0) {
    return llvm::ArrayType::get(type->getArrayElementType(), 1);
  }
  llvm::Type* pointee = pointee_of(type);
  return pointee != nullptr
             ? pointer_to(without_empty_array(pointee), type->getPointerAddressSpace())
             : type;
}

/// Rewrites what is valid LLVM IR, and that the translator would turn into invalid SPIR-V.
void legalize(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.mutateType(without_empty_array(instruction.getType()));
    for (llvm::Use& operand : instruction.operands()) {
      if (!llvm::isa<llvm::UndefValue>(operand)) continue;
      operand = llvm::UndefValue::get(without_empty_array(operand->getType()));
    }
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
  // These names have numbers that depend on whether the prelude was precompiled.
  for (llvm::BasicBlock& block : function) {
    block.setName("");
    for (llvm::Instruction& instruction : block) instruction.setName("");
  }
  // Variables come first.
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(function.front())) {
    if (llvm::isa<llvm::AllocaInst>(instruction) && instruction.getPrevNode() != nullptr) {
      instruction.moveBefore(function.front(), function.front().begin());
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

}  // namespace

std::string to_spirv(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) legalize(function);
  }
  module.setTargetTriple(TargetTriple("spir64-unknown-unknown"));
  std::string problem;
  llvm::raw_string_ostream report(problem);
  const std::string spirv =
      llvm::verifyModule(module, &report) ? "" : run_translator(module, problem);
  if (spirv.empty()) throw InvalidArgument("error: it can't be expressed in SPIR-V: " + problem);
  return without_repeated_decorations(spirv);
}

}  // namespace kjit::frontends::spirv
