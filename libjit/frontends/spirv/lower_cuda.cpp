#include <llvm/ADT/APSInt.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "base/text.h"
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

/// The prelude declares OpenCL's built-ins as pure, but for these few. Any other function without a
/// body was the user's to define.
bool is_builtin(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  return function.isIntrinsic() || function.doesNotAccessMemory() || name == barrier_name ||
         name == "_Z9mem_fencej" || name == "printf" || name.str().starts_with("__kjit_");
}

void refuse_unsupported(llvm::Function& kernel, const std::string& name) {
  const auto refuse = [&](const auto&... what) {
    throw InvalidArgument(concat("error: ", name, " uses ", what..., ", which OpenCL can't do"));
  };
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    const llvm::Function* callee = call->getCalledFunction();
    if (call->isInlineAsm()) refuse("inline assembly");
    if (callee == nullptr) refuse("a function pointer or a virtual function");
    const std::string called = demangle(callee->getName().str());
    if (!callee->isDeclaration()) refuse("recursion, in ", called);
    if (!is_builtin(*callee)) refuse("a call to ", called, " with no body in this source");
  }
}

/// Removes hints that the translator doesn't know, and makes clang's trap our own.
void drop_hints(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr) continue;
    if (call->getIntrinsicID() == llvm::Intrinsic::trap) {
      llvm::IRBuilder<> builder(call);
      builder.CreateCall(module.getOrInsertFunction("__kjit_trap", builder.getVoidTy()));
    } else if (!call->getType()->isVoidTy() || !call->isAssumeLikeIntrinsic() ||
               llvm::isa<llvm::DbgInfoIntrinsic>(call)) {
      continue;
    }
    call->eraseFromParent();
  }
}

}  // namespace

void lower_cuda(llvm::Module& module, BinaryMetadata& metadata) {
  if (module.getNamedGlobal("llvm.global_ctors") != nullptr) {
    throw InvalidArgument("error: a variable needs a constructor to run, which OpenCL can't do");
  }
  mark_as_opencl(module);
  llvm::for_each(module, saturate_conversions);
  inline_everything(module);
  for (KernelInfo& info : metadata.kernels) {
    llvm::Function& kernel = *module.getFunction(info.lowered_name);
    refuse_unsupported(kernel, info.name);
    drop_hints(kernel);
    lower_printf(kernel);
    copy_written_parameters(kernel);
    const bool has_warp_operations = check_warp_operations(kernel, info.name);
    if (has_warp_operations) info.resources.max_threads = 1024;

    // A failed assert must not go on to the fault that it guards against. With warp operations it
    // has to, since they need every thread.
    for (llvm::CallInst* trap : calls_to(kernel, "__kjit_trap")) {
      if (has_warp_operations && !llvm::isa<llvm::UnreachableInst>(trap->getNextNode())) continue;
      llvm::BasicBlock* block = trap->getParent();
      block->splitBasicBlock(trap->getNextNode());
      block->getTerminator()->eraseFromParent();
      llvm::IRBuilder<>(block).CreateRetVoid();
    }
  }
  run_passes(module, "function(simplifycfg),globaldce");
  lower_hidden_state(module, metadata);
  for (const KernelInfo& info : metadata.kernels) {
    make_barriers_uniform(*module.getFunction(info.lowered_name));
  }
  run_passes(module, simplify);
  for (const KernelInfo& info : metadata.kernels) {
    resolve_generic_atomics(*module.getFunction(info.lowered_name));
  }
}

}  // namespace kjit::frontends::spirv
