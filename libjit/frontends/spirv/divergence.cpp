#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

#include <array>

#include "frontends/spirv/ir.h"

// OpenCL needs a barrier to be reached by every thread of a block, or by none.
namespace kjit::frontends::spirv {
namespace {

using Blocks = llvm::SmallPtrSet<const llvm::BasicBlock*, 16>;

/// The blocks outside loops that end in a choice between one way to barriers and ways to none, as
/// `if (x >= width) return;` does. None, if a thread can end up anywhere but at a return.
Blocks guards_of(llvm::Function& kernel, const std::vector<llvm::CallInst*>& barriers) {
  const llvm::PostDominatorTree tree(kernel);
  if (!llvm::all_of(tree.roots(), [](const llvm::BasicBlock* end) {
        return llvm::isa<llvm::ReturnInst>(end->getTerminator());
      })) {
    return {};
  }
  llvm::df_iterator_default_set<llvm::BasicBlock*> before_barriers;
  for (llvm::CallInst* barrier : barriers) {
    for ([[maybe_unused]] llvm::BasicBlock* visited :
         llvm::inverse_depth_first_ext(barrier->getParent(), before_barriers)) {
    }
  }
  Blocks guards;
  for (auto component = llvm::scc_begin(&kernel); !component.isAtEnd(); ++component) {
    llvm::BasicBlock* block = component->front();
    const auto ways = llvm::count_if(llvm::successors(block), [&](llvm::BasicBlock* next) {
      return before_barriers.contains(next);
    });
    if (!component.hasCycle() && ways == 1) guards.insert(block);
  }
  return guards;
}

/// Whether a call can give two threads different results for the same arguments.
bool depends_on_thread(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return true;
  return llvm::any_of(
      std::array{"get_local_id", "get_global_id", "_linear_id", "atom", "__kjit_share"},
      [&](const char* part) { return callee->getName().contains(part); });
}

/// Finds the blocks that only some threads may reach. It errs towards saying so.
class Divergence {
 public:
  /// All threads are taken to leave each of the `uniform` blocks the same way.
  explicit Divergence(llvm::Function& kernel, const Blocks& uniform = {})
      : post_dominators_(kernel) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
        if (varying_.contains(&instruction) || !varies(instruction)) continue;
        varying_.insert(&instruction);
        if (instruction.isTerminator() && instruction.getNumSuccessors() > 1 &&
            !uniform.contains(instruction.getParent())) {
          mark_region(*instruction.getParent());
        }
        changed = true;
      }
    }
  }

  bool is_partial(const llvm::Instruction* at) const { return partial_.contains(at->getParent()); }

 private:
  bool varies(const llvm::Instruction& instruction) const {
    // Whatever a partial block makes varies, and so does a phi whose value depends on a thread's
    // way.
    if (is_partial(&instruction) || llvm::isa<llvm::AllocaInst>(instruction) ||
        instruction.isAtomic() || instruction.isVolatile()) {
      return true;
    }
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      llvm::SmallPtrSet<const llvm::Value*, 4> by_varying_ways;
      for (const llvm::BasicBlock* from : phi->blocks()) {
        if (varying_.contains(from->getTerminator())) {
          by_varying_ways.insert(phi->getIncomingValueForBlock(from));
        }
      }
      if (by_varying_ways.size() > 1) return true;
    }
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && depends_on_thread(*call)) return true;
    return llvm::any_of(instruction.operands(),
                        [&](const llvm::Use& operand) { return varying_.contains(operand.get()); });
  }

  /// Marks all that lies between a varying branch and the block where its paths meet.
  void mark_region(const llvm::BasicBlock& branch) {
    const auto* node = post_dominators_.getNode(&branch);
    const llvm::BasicBlock* meeting =
        node != nullptr && node->getIDom() != nullptr ? node->getIDom()->getBlock() : nullptr;
    Blocks seen;
    llvm::SmallVector<const llvm::BasicBlock*> pending(llvm::successors(&branch));
    while (!pending.empty()) {
      const llvm::BasicBlock* block = pending.pop_back_val();
      if (block == meeting || !seen.insert(block).second) continue;
      partial_.insert(block);
      llvm::append_range(pending, llvm::successors(block));
    }
  }

  llvm::PostDominatorTree post_dominators_;
  llvm::SmallPtrSet<const llvm::Value*, 32> varying_;
  Blocks partial_;
};

}  // namespace

const llvm::CallInst* first_partial(llvm::Function& kernel,
                                    const std::vector<llvm::CallInst*>& calls) {
  if (calls.empty()) return nullptr;
  const Divergence divergence(kernel);
  const auto found =
      llvm::find_if(calls, [&](const llvm::CallInst* at) { return divergence.is_partial(at); });
  return found != calls.end() ? *found : nullptr;
}

bool has_intricate_barriers(llvm::Function& kernel) {
  const std::vector<llvm::CallInst*> barriers = calls_to(kernel, barrier_name);
  if (barriers.empty()) return false;
  const Divergence divergence(kernel, guards_of(kernel, barriers));
  return llvm::any_of(barriers,
                      [&](const llvm::CallInst* at) { return divergence.is_partial(at); });
}

}  // namespace kjit::frontends::spirv
