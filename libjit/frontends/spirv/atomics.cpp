#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// The address is the first operand of both kinds.
bool is_generic_atomic(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction) &&
         instruction.getOperand(0)->getType()->getPointerAddressSpace() == generic_space;
}

llvm::Value* is_global(llvm::IRBuilder<>& builder, llvm::Value* address) {
  llvm::Type* generic = pointer_to(builder.getInt8Ty(), generic_space);
  auto* to_global = llvm::cast<llvm::Function>(
      builder.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(to_global_name, pointer_to(builder.getInt8Ty(), global_space),
                                generic)
          .getCallee());
  to_global->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  llvm::CallInst* call = builder.CreateCall(to_global, builder.CreateBitCast(address, generic));
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return builder.CreateIsNotNull(call);
}

/// Whether this instruction or constant makes a generic pointer to local memory.
bool hides_local_space(const llvm::User& user) {
  const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(&user);
  if (cast != nullptr && cast->getSrcAddressSpace() == local_space) return true;
  return llvm::any_of(user.operands(), [](const llvm::Use& operand) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(operand);
    return constant != nullptr && hides_local_space(*constant);
  });
}

void move_to(AddressSpace space, llvm::Instruction& atomic) {
  llvm::Value* address = atomic.getOperand(0);
  llvm::Type* type = in_space(address->getType(), space);
  atomic.setOperand(0, llvm::IRBuilder<>(&atomic).CreateAddrSpaceCast(address, type));
}

/// A copy of `atomic` for an address in `space`. It gives the old value.
llvm::Value* copy_for(AddressSpace space, const llvm::Instruction& atomic, llvm::Instruction* at) {
  llvm::IRBuilder<> builder(at);
  llvm::Instruction* copy = builder.Insert(atomic.clone());
  move_to(space, *copy);
  return llvm::isa<llvm::AtomicCmpXchgInst>(copy) ? builder.CreateExtractValue(copy, 0) : copy;
}

void choose_at_run_time(llvm::Instruction& atomic) {
  llvm::IRBuilder<> builder(&atomic);
  llvm::Instruction* if_global = nullptr;
  llvm::Instruction* if_local = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(is_global(builder, atomic.getOperand(0)), &atomic, &if_global,
                                      &if_local);
  builder.SetInsertPoint(&atomic);
  llvm::PHINode* old = builder.CreatePHI(atomic.getOperand(1)->getType(), 2);
  old->addIncoming(copy_for(global_space, atomic, if_global), if_global->getParent());
  old->addIncoming(copy_for(local_space, atomic, if_local), if_local->getParent());
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&atomic)) {
    llvm::Value* pair =
        builder.CreateInsertValue(llvm::UndefValue::get(exchange->getType()), old, 0);
    atomic.replaceAllUsesWith(builder.CreateInsertValue(
        pair, builder.CreateICmpEQ(old, exchange->getCompareOperand()), 1));
  } else {
    atomic.replaceAllUsesWith(old);
  }
  atomic.eraseFromParent();
}

}  // namespace

void resolve_generic_atomics(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> atomics;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (is_generic_atomic(instruction)) atomics.push_back(&instruction);
  }
  if (atomics.empty()) return;
  // Most come from a struct parameter, and a driver without generic pointers can't be asked.
  const bool may_be_local = llvm::any_of(llvm::instructions(kernel), hides_local_space);
  for (llvm::Instruction* atomic : atomics) {
    may_be_local ? choose_at_run_time(*atomic) : move_to(global_space, *atomic);
  }
}

}  // namespace kjit::frontends::spirv
