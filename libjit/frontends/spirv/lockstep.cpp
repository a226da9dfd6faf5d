// On a card, the threads of a warp each finish an instruction before any starts the next. Old code
// counts on that, and shows it by making shared memory `volatile`.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// What a load, store or atomic that may be of shared memory reaches. Null for any other
/// instruction.
const llvm::Value* shared_object(const llvm::Instruction& access) {
  const llvm::Value* address = llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access)
                                   ? access.getOperand(0)
                                   : llvm::getLoadStorePointerOperand(&access);
  if (address == nullptr) return nullptr;
  const llvm::Value* object = llvm::getUnderlyingObject(address, 0);
  const unsigned space = object->getType()->getPointerAddressSpace();
  const bool is_unknown = space == generic_space && !llvm::isa<llvm::Argument>(object);
  return space == local_space || is_unknown ? object : nullptr;
}

/// Whether two accesses may be an exchange between threads. Every `extern __shared__` array is at
/// one address, and one that is defined overlaps no other.
bool may_conflict(const llvm::Instruction& a, const llvm::Instruction& b) {
  if (!(a.isVolatile() || b.isVolatile()) ||
      (llvm::isa<llvm::LoadInst>(a) && llvm::isa<llvm::LoadInst>(b)) ||
      shared_object(b) == nullptr) {
    return false;
  }
  const auto* first = llvm::dyn_cast<llvm::GlobalVariable>(shared_object(a));
  const auto* second = llvm::dyn_cast<llvm::GlobalVariable>(shared_object(b));
  return first == nullptr || second == nullptr || first == second ||
         (first->isDeclaration() && second->isDeclaration());
}

using Stops = llvm::SmallPtrSet<const llvm::Instruction*, 16>;

/// Whether a thread can come here from a conflicting access without passing a stop.
bool follows_conflict(const llvm::Instruction& access, const Stops& stops) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen;
  for (llvm::SmallVector<const llvm::Instruction*> pending{&access}; !pending.empty();) {
    const llvm::Instruction* at = pending.pop_back_val();
    while (at->getPrevNode() != nullptr && !stops.contains(at)) {
      at = at->getPrevNode();
      if (may_conflict(access, *at)) return true;
    }
    if (stops.contains(at)) continue;
    for (const llvm::BasicBlock* before : llvm::predecessors(at->getParent())) {
      if (seen.insert(before).second) pending.push_back(before->getTerminator());
    }
  }
  return false;
}

bool has_shared_memory(const llvm::Module& module) {
  return llvm::any_of(module.globals(), [](const llvm::GlobalVariable& variable) {
    return variable.getAddressSpace() == local_space && !variable.use_empty() &&
           !variable.getName().contains("__kjit");
  });
}

}  // namespace

void keep_volatile_accesses_in_step(llvm::Function& kernel) {
  const auto is_volatile_shared = [](const llvm::Instruction& instruction) {
    return instruction.isVolatile() && shared_object(instruction) != nullptr;
  };
  if (llvm::none_of(llvm::instructions(kernel), is_volatile_shared) ||
      !has_shared_memory(*kernel.getParent())) {
    return;
  }
  Stops stops;
  for (const llvm::CallInst* call : warp_operations(kernel)) stops.insert(call);
  for (const llvm::CallInst* call : calls_to(kernel, barrier_name)) stops.insert(call);
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    for (llvm::Instruction& access : *block) {
      if (shared_object(access) == nullptr || !follows_conflict(access, stops)) continue;
      converge_before(access);
      stops.insert(access.getPrevNode());
    }
  }
}

}  // namespace kjit::frontends::spirv
