#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

bool holds_address(const llvm::Constant& value) {
  return llvm::isa<llvm::GlobalValue>(value) ||
         llvm::any_of(value.operands(), [](const llvm::Use& part) {
           return holds_address(*llvm::cast<llvm::Constant>(part));
         });
}

void store_parts(llvm::IRBuilder<>& builder, llvm::Constant& value, llvm::Value* address) {
  llvm::Type* const type = value.getType();
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(&value, address, llvm::Align(1));
    return;
  }
  for (unsigned i = 0; llvm::Constant* part = value.getAggregateElement(i); ++i) {
    store_parts(builder, *part, builder.CreateConstInBoundsGEP2_32(type, address, 0, i));
  }
}

}  // namespace

void expand_constant_copies(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction);
    auto* constant =
        copy != nullptr ? llvm::dyn_cast<llvm::GlobalVariable>(copy->getSource()) : nullptr;
    if (constant == nullptr || !constant->isConstant() || !constant->hasPrivateLinkage() ||
        !holds_address(*constant->getInitializer())) {
      continue;
    }
    llvm::IRBuilder<> builder(copy);
    llvm::Type* const pointer = pointer_to(constant->getValueType(), copy->getDestAddressSpace());
    store_parts(builder, *constant->getInitializer(),
                builder.CreatePointerCast(copy->getRawDest(), pointer));
    copy->eraseFromParent();
  }
}

}  // namespace kjit::frontends::spirv
