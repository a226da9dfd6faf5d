// Clang's built-in functions become intrinsics, or calls of the C library. The translator knows
// only some of the first and none of the second.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "base/text.h"
#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

using Builder = llvm::IRBuilder<>;

/// Calls one of OpenCL's functions whose parameters and result all have one type.
llvm::Value* call_pure(Builder& builder, std::string_view name, char mangled_type,
                       llvm::ArrayRef<llvm::Value*> arguments) {
  const std::vector<llvm::Type*> types(arguments.size(), arguments[0]->getType());
  auto* function = llvm::cast<llvm::Function>(
      builder.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(
              concat("_Z", name.size(), name, std::string(types.size(), mangled_type)),
              llvm::FunctionType::get(types[0], types, false))
          .getCallee());
  function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  function->setDoesNotAccessMemory();
  llvm::CallInst* call = builder.CreateCall(function, arguments);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

llvm::Value* product_overflows(Builder& builder, const llvm::WithOverflowInst& product,
                               llvm::Value* low) {
  const unsigned bits = low->getType()->getIntegerBitWidth();
  const auto widen = [&](llvm::Value* value) {
    return builder.CreateIntCast(value, builder.getInt64Ty(), product.isSigned());
  };
  if (bits <= 32) {
    return builder.CreateICmpNE(builder.CreateMul(widen(product.getLHS()), widen(product.getRHS())),
                                widen(low));
  }
  llvm::Value* high = call_pure(builder, "mul_hi", product.isSigned() ? 'l' : 'm',
                                {product.getLHS(), product.getRHS()});
  return builder.CreateICmpNE(
      high, product.isSigned() ? builder.CreateAShr(low, 63) : builder.getInt64(0));
}

llvm::Value* with_overflow(Builder& builder, const llvm::WithOverflowInst& operation) {
  llvm::Value* const a = operation.getLHS();
  llvm::Value* const b = operation.getRHS();
  if (!a->getType()->isIntegerTy() || a->getType()->getIntegerBitWidth() > 64) return nullptr;
  llvm::Value* const result = builder.CreateBinOp(operation.getBinaryOp(), a, b);
  const bool is_sum = operation.getBinaryOp() == llvm::Instruction::Add;
  llvm::Value* overflows = nullptr;
  if (operation.getBinaryOp() == llvm::Instruction::Mul) {
    overflows = product_overflows(builder, operation, result);
  } else if (operation.isSigned()) {
    llvm::Value* const zero = llvm::Constant::getNullValue(b->getType());
    overflows = builder.CreateICmpNE(
        builder.CreateICmpSLT(result, a),
        is_sum ? builder.CreateICmpSLT(b, zero) : builder.CreateICmpSGT(b, zero));
  } else {
    overflows = builder.CreateICmpULT(is_sum ? result : a, b);
  }
  llvm::Value* const pair =
      builder.CreateInsertValue(llvm::UndefValue::get(operation.getType()), result, 0);
  return builder.CreateInsertValue(pair, overflows, 1);
}

llvm::Value* reversed_bits(Builder& builder, llvm::Value* value) {
  if (!value->getType()->isIntegerTy()) return nullptr;
  const unsigned bits = value->getType()->getIntegerBitWidth();
  llvm::APInt mask = llvm::APInt::getLowBitsSet(bits, bits / 2);
  for (unsigned shift = bits / 2; shift > 0; shift /= 2, mask ^= mask << shift) {
    value = builder.CreateOr(builder.CreateAnd(builder.CreateLShr(value, shift), mask),
                             builder.CreateShl(builder.CreateAnd(value, mask), shift));
  }
  return value;
}

llvm::Value* rounded_to_integer(Builder& builder, const llvm::CallInst& call,
                                llvm::Intrinsic::ID rounding) {
  return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(rounding, call.getArgOperand(0)),
                              call.getType());
}

/// For a function of the C library, such as `tanf`, that OpenCL has too.
llvm::Value* as_opencl_maths(Builder& builder, llvm::CallInst& call, std::string_view name) {
  const bool is_float = call.getType()->isFloatTy();
  const auto has_results_type = [&](const llvm::Use& argument) {
    return argument->getType() == call.getType();
  };
  if (!(is_float || call.getType()->isDoubleTy()) || call.arg_empty() ||
      !llvm::all_of(call.args(), has_results_type) ||
      !contains_word(
          "acos acosh asin asinh atan atan2 atanh cbrt cosh erf erfc exp10 expm1 fdim hypot "
          "lgamma log1p logb nextafter remainder sinh tan tanh tgamma",
          name)) {
    return nullptr;
  }
  const std::vector<llvm::Value*> arguments(call.arg_begin(), call.arg_end());
  return call_pure(builder, name, is_float ? 'f' : 'd', arguments);
}

/// Null if the call stays.
llvm::Value* replacement_for(llvm::CallInst& call, const llvm::Function& callee) {
  Builder builder(&call);
  if (const auto* operation = llvm::dyn_cast<llvm::WithOverflowInst>(&call)) {
    return with_overflow(builder, *operation);
  }
  const std::string name = callee.getName().str();
  switch (callee.getIntrinsicID()) {
    case llvm::Intrinsic::bitreverse: return reversed_bits(builder, call.getArgOperand(0));
    case llvm::Intrinsic::lround:
    case llvm::Intrinsic::llround: return rounded_to_integer(builder, call, llvm::Intrinsic::round);
    case llvm::Intrinsic::lrint:
    case llvm::Intrinsic::llrint: return rounded_to_integer(builder, call, llvm::Intrinsic::rint);
    case llvm::Intrinsic::not_intrinsic:
      return as_opencl_maths(builder, call,
                             name.substr(0, name.size() - (call.getType()->isFloatTy() ? 1 : 0)));
    default: return as_opencl_maths(builder, call, split(name, '.').at(1));
  }
}

bool is_hint(const llvm::IntrinsicInst& call) {
  return call.getIntrinsicID() == llvm::Intrinsic::prefetch ||
         (call.getType()->isVoidTy() && call.isAssumeLikeIntrinsic() &&
          !llvm::isa<llvm::DbgInfoIntrinsic>(call));
}

}  // namespace

void lower_builtins(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->isDeclaration()) continue;
    if (llvm::Value* replacement = replacement_for(*call, *callee)) {
      call->replaceAllUsesWith(replacement);
      call->eraseFromParent();
    } else if (callee->isIntrinsic() && is_hint(llvm::cast<llvm::IntrinsicInst>(*call))) {
      call->eraseFromParent();
    }
  }
}

}  // namespace kjit::frontends::spirv
