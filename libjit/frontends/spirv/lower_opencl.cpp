#include <llvm/IR/InstIterator.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// Whether it calls a built-in other than `barrier` that threads must reach together. Running in
/// rounds would put that call under a branch.
bool has_collectives(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) return false;
    const llvm::StringRef name = call->getCalledOperand()->getName();
    return name.contains("work_group_") || name.contains("sub_group_") ||
           name.contains("wait_group_events");
  });
}

}  // namespace

void lower_opencl(llvm::Module& module) {
  // The analysis of barriers sees only one function, with its values in registers.
  const bool has_barriers = module.getFunction(barrier_name) != nullptr;
  if (has_barriers) {
    for (llvm::Function& function : module) mark_for_inlining(function);
    run_passes(module, "function(sroa),always-inline,globaldce,function(sroa)");
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
      continue;
    }
    copy_written_parameters(function);
    if (has_barriers && !has_collectives(function)) make_barriers_uniform(function);
  }
}

}  // namespace kjit::frontends::spirv
