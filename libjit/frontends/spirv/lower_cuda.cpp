#include <llvm/ADT/APSInt.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cmath>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

// Generic pointers keep a CPU driver from vectorizing, and only inlined code in registers shows
// where each one points. The full optimizer makes IR that the translator can't take; the driver
// runs its own later.
constexpr const char* simplify =
    "function(sroa,early-cse,instsimplify,lower-expect,lower-constant-intrinsics,simplifycfg,"
    "resolve-generic,sroa,early-cse,resolve-generic,instsimplify,adce,simplifycfg),globaldce";

/// Otherwise the translator takes OpenCL's built-ins for functions that another module defines.
void mark_as_opencl(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  const auto number = [&](unsigned value) {
    return llvm::ConstantAsMetadata::get(builder.getInt32(value));
  };
  llvm::NamedMDNode* version = module.getOrInsertNamedMetadata("opencl.ocl.version");
  version->clearOperands();
  version->addOperand(llvm::MDNode::get(module.getContext(), {number(2), number(0)}));
}

/// A GPU's conversion to an integer saturates and takes NaN to 0, and kernels count on it.
void saturate_conversions(llvm::Function& function) {
  for (llvm::Instruction& cast : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(cast) || !cast.getType()->isIntegerTy() ||
        cast.getType()->getIntegerBitWidth() < 32) {
      continue;
    }
    const bool is_signed = llvm::isa<llvm::FPToSIInst>(cast);
    const unsigned bits = cast.getType()->getIntegerBitWidth();
    llvm::IRBuilder<> builder(&cast);
    llvm::Value* real = cast.getOperand(0);
    const auto constant = [&](double value) {
      return llvm::ConstantFP::get(real->getType(), value);
    };
    const double past_highest = std::ldexp(1, static_cast<int>(bits) - (is_signed ? 1 : 0));
    llvm::Value* result = builder.Insert(cast.clone());
    result =
        builder.CreateSelect(builder.CreateFCmpOGE(real, constant(past_highest)),
                             builder.getInt(llvm::APSInt::getMaxValue(bits, !is_signed)), result);
    result =
        builder.CreateSelect(builder.CreateFCmpOLE(real, constant(is_signed ? -past_highest : 0)),
                             builder.getInt(llvm::APSInt::getMinValue(bits, !is_signed)), result);
    result =
        builder.CreateSelect(builder.CreateFCmpUNE(real, real), builder.getIntN(bits, 0), result);
    cast.replaceAllUsesWith(result);
    cast.eraseFromParent();
  }
}

/// With opaque pointers, clang makes a kernel's pointers generic by way of an integer, which hides
/// that they are global.
void cast_parameters_directly(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::IntToPtrInst>(instruction)) continue;
    const auto* number = llvm::dyn_cast<llvm::PtrToIntInst>(instruction.getOperand(0));
    if (number == nullptr || number->getPointerAddressSpace() != global_space ||
        !number->getType()->isIntegerTy(64)) {
      continue;
    }
    instruction.replaceAllUsesWith(
        llvm::IRBuilder<>(&instruction)
            .CreatePointerCast(number->getOperand(0), instruction.getType()));
    instruction.eraseFromParent();
  }
}

void inline_everything(llvm::Module& module) {
  llvm::for_each(module, mark_for_inlining);
  run_passes(module, "function(sroa,early-cse),always-inline,globaldce");
  llvm::for_each(module, cast_parameters_directly);
  run_passes(module, simplify);
  run_passes(module, "always-inline,globaldce");  // Calls through pointers that are now known.
}

/// Makes clang's trap our own.
void adopt_traps(llvm::Function& kernel) {
  for (llvm::CallInst* trap : calls_to(kernel, "llvm.trap")) {
    llvm::IRBuilder<> builder(trap);
    builder.CreateCall(kernel.getParent()->getOrInsertFunction("__kjit_trap", builder.getVoidTy()));
    trap->eraseFromParent();
  }
}

/// A failed assert must not go on to the fault that it guards against.
void return_after_traps(llvm::Function& kernel, bool only_where_code_ends) {
  for (llvm::CallInst* trap : calls_to(kernel, "__kjit_trap")) {
    if (only_where_code_ends && !llvm::isa<llvm::UnreachableInst>(trap->getNextNode())) continue;
    llvm::BasicBlock* block = trap->getParent();
    block->splitBasicBlock(trap->getNextNode());
    block->getTerminator()->eraseFromParent();
    llvm::IRBuilder<>(block).CreateRetVoid();
  }
  llvm::removeUnreachableBlocks(kernel);
}

/// Whether it has any.
bool lower_warps(llvm::Function& kernel) {
  // Where the whole block meets, a return would cost every launch the slower way of meeting.
  const bool has_own_operations = !warp_operations(kernel).empty();
  return_after_traps(kernel, has_own_operations);
  keep_volatile_accesses_in_step(kernel);
  if (warp_operations(kernel).empty()) return false;
  if (has_own_operations && !whole_block_meets(kernel)) return_after_traps(kernel, false);
  lower_warp_operations(kernel);
  return true;
}

void inline_warp_runtime(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.getName().str().starts_with(warp_runtime_prefix.data())) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  run_passes(module, "always-inline,function(simplifycfg),globaldce");
}

}  // namespace

void lower_cuda(llvm::Module& module, BinaryMetadata& metadata) {
  if (module.getNamedGlobal("llvm.global_ctors") != nullptr) {
    throw InvalidArgument("error: a variable needs a constructor to run, which OpenCL can't do");
  }
  mark_as_opencl(module);
  for (llvm::Function& function : module) {
    expand_constant_copies(function);
    lower_builtins(function);
    saturate_conversions(function);
  }
  inline_everything(module);
  std::vector<const KernelInfo*> without_warps;
  for (KernelInfo& info : metadata.kernels) {
    llvm::Function& kernel = *module.getFunction(info.lowered_name);
    lower_builtins(kernel);  // Inlining adds hints of its own.
    refuse_unsupported(kernel, info.name, Language::cuda);
    adopt_traps(kernel);
    lower_printf(kernel);
    copy_written_parameters(kernel);
    if (lower_warps(kernel)) {
      info.resources.max_threads = 1024;
    } else {
      without_warps.push_back(&info);
    }
  }
  inline_warp_runtime(module);
  lower_hidden_state(module, metadata);
  for (const KernelInfo* info : without_warps)
    make_barriers_uniform(*module.getFunction(info->lowered_name));
  run_passes(module, simplify);
  for (const KernelInfo& info : metadata.kernels) {
    resolve_generic_atomics(*module.getFunction(info.lowered_name));
  }
}

}  // namespace kjit::frontends::spirv
