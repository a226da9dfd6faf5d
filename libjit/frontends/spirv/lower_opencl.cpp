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

/// To end lifetimes, clang sends every way out of a scope through one block. That hides which of
/// them lead to a barrier.
void drop_lifetimes(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
}

}  // namespace

void lower_opencl(llvm::Module& module) {
  // The analysis of barriers sees only one function, with its values in registers.
  if (module.getFunction(barrier_name) != nullptr) {
    llvm::for_each(module, mark_for_inlining);
    run_passes(module, "function(sroa),always-inline,globaldce,function(sroa)");
    llvm::for_each(module, drop_lifetimes);
    run_passes(module, "function(simplifycfg,jump-threading,simplifycfg)");
  }
  for (llvm::Function& function : module) {
    lower_builtins(function);
    refuse_unsupported(function, function.getName().str(), Language::opencl);
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
      continue;
    }
    copy_written_parameters(function);
    if (has_intricate_barriers(function) && !has_collectives(function))
      make_barriers_uniform(function);
  }
}

}  // namespace kjit::frontends::spirv
