#include <llvm/IR/IntrinsicInst.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// It errs towards saying so.
bool may_be_written(const llvm::Argument& parameter) {
  llvm::SmallPtrSet<const llvm::Value*, 16> seen{&parameter};
  llvm::SmallVector<const llvm::Value*> addresses{&parameter};
  while (!addresses.empty()) {
    for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
      const llvm::User* user = use.getUser();
      if (llvm::isa<llvm::GetElementPtrInst, llvm::BitCastInst, llvm::AddrSpaceCastInst,
                    llvm::PHINode, llvm::SelectInst>(user)) {
        if (seen.insert(user).second) addresses.push_back(user);
        continue;
      }
      const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(user);
      const bool is_copied = copy != nullptr && &use == &copy->getRawSourceUse();
      if (!is_copied && !llvm::isa<llvm::LoadInst, llvm::ICmpInst>(user)) return true;
    }
  }
  return false;
}

}  // namespace

void copy_written_parameters(llvm::Function& function) {
  const llvm::DataLayout& layout = function.getParent()->getDataLayout();
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr() || !may_be_written(parameter)) continue;
    llvm::Type* type = parameter.getParamByValType();
    const llvm::Align given = parameter.getParamAlign().value_or(layout.getABITypeAlign(type));
    llvm::IRBuilder<> builder(&function.front().front());
    llvm::AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), given));
    parameter.replaceAllUsesWith(builder.CreatePointerCast(copy, parameter.getType()));
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, given, layout.getTypeAllocSize(type));
  }
}

}  // namespace kjit::frontends::spirv
