#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

/// Puts in memory every value that lives from one block to another, so that blocks can be entered
/// in any order. A later pass undoes it.
void demote_values(llvm::Function& kernel) {
  std::vector<llvm::Instruction*> values;
  std::vector<llvm::PHINode*> phis;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
    if (phi != nullptr) phis.push_back(phi);
    if (!llvm::isa<llvm::AllocaInst>(instruction) &&
        instruction.isUsedOutsideOfBlock(instruction.getParent())) {
      values.push_back(&instruction);
    }
  }
  for (llvm::Instruction* value : values) llvm::DemoteRegToStack(*value);
  for (llvm::PHINode* phi : phis) llvm::DemotePHIToStack(phi);
}

/// Ends a round: waits for the block, and tells whether any of its threads has not returned.
llvm::Value* any_thread_alive(llvm::IRBuilder<>& builder, llvm::Value* is_alive) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  auto* type = llvm::ArrayType::get(builder.getInt32Ty(), 2);
  auto* words = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                         llvm::UndefValue::get(type), "__kjit_alive", nullptr,
                                         llvm::GlobalValue::NotThreadLocal, local_space);
  const auto word = [&](llvm::Value* index) {
    return builder.CreateInBoundsGEP(type, words, {builder.getInt32(0), index});
  };
  const auto barrier = [&] { call_builtin(builder, barrier_name, builder.getVoidTy(), 3); };
  // All clear the second word, and then those alive set it. The others set the first, unread.
  builder.CreateStore(builder.getInt32(0), word(builder.getInt32(1)), true);
  barrier();
  builder.CreateStore(builder.getInt32(1), word(builder.CreateZExt(is_alive, builder.getInt32Ty())),
                      true);
  barrier();
  llvm::Value* any = builder.CreateIsNotNull(
      builder.CreateLoad(builder.getInt32Ty(), word(builder.getInt32(1)), true));
  barrier();
  return any;
}

/// A thread may resume in the middle of a loop, and PoCL recurses without end on a loop that has
/// two entries. LLVM's remedy gives it one, with flags that say where to go from there. They are
/// kept in volatile memory, or the next optimizer would undo it.
void make_loops_reducible(llvm::Function& kernel) {
  run_passes(*kernel.getParent(), LLVM_VERSION_MAJOR == 15
                                      ? "function(lowerswitch,fix-irreducible)"
                                      : "function(lower-switch,fix-irreducible)");
  std::vector<llvm::PHINode*> flags;
  for (llvm::BasicBlock& block : kernel) {
    for (llvm::PHINode& phi : block.phis()) {
      if (phi.getType()->isIntegerTy(1) && !phi.use_empty()) flags.push_back(&phi);
    }
  }
  for (llvm::PHINode* flag : flags) {
    llvm::IRBuilder<> builder(&kernel.front().front());
    llvm::Value* memory = builder.CreateAlloca(builder.getInt32Ty());
    builder.SetInsertPoint(flag->getParent(), flag->getParent()->getFirstInsertionPt());
    auto* wide = llvm::cast<llvm::User>(builder.CreateZExt(flag, builder.getInt32Ty()));
    builder.CreateStore(wide, memory, true);
    flag->replaceUsesWithIf(
        builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), memory, true)),
        [&](const llvm::Use& use) { return use.getUser() != wide; });
  }
}

}  // namespace

void make_barriers_uniform(llvm::Function& kernel) {
  const std::vector<llvm::CallInst*> barriers = calls_to(kernel, barrier_name);
  if (first_partial(kernel, barriers) == nullptr) return;
  run_in_rounds(kernel, barriers, [](llvm::IRBuilder<>& builder, llvm::Value* state) {
    return RoundEnd{any_thread_alive(builder, builder.CreateIsNotNull(state)), state};
  });
}

void run_in_rounds(llvm::Function& kernel, const std::vector<llvm::CallInst*>& stops,
                   llvm::function_ref<RoundEnd(llvm::IRBuilder<>&, llvm::Value* state)> end_round) {
  std::vector<llvm::BasicBlock*> resumptions;
  resumptions.reserve(stops.size());
  for (llvm::CallInst* stop : stops)
    resumptions.push_back(stop->getParent()->splitBasicBlock(stop));
  for (llvm::CallInst* stop : stops) stop->eraseFromParent();
  demote_values(kernel);

  llvm::BasicBlock* first = &kernel.front();
  const auto add_block = [&](llvm::BasicBlock* before = nullptr) {
    return llvm::BasicBlock::Create(kernel.getContext(), "", &kernel, before);
  };
  llvm::BasicBlock* start = add_block(first);
  llvm::BasicBlock* dispatch = add_block(first);
  llvm::BasicBlock* meeting = add_block();
  llvm::IRBuilder<> builder(start);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(*first)) {
    if (llvm::isa<llvm::AllocaInst>(instruction)) instruction.moveBefore(*start, start->end());
  }
  llvm::Value* state = builder.CreateAlloca(builder.getInt32Ty());
  const auto stop = [&](llvm::BasicBlock& block, unsigned next) {
    if (llvm::Instruction* end = block.getTerminator()) end->eraseFromParent();
    builder.SetInsertPoint(&block);
    builder.CreateStore(builder.getInt32(next), state);
    builder.CreateBr(&block == start ? dispatch : meeting);
  };

  // State 0 has returned, 1 has not begun, and the rest wait at a stop.
  for (llvm::BasicBlock& block : kernel) {
    if (llvm::isa_and_nonnull<llvm::ReturnInst>(block.getTerminator())) stop(block, 0);
  }
  stop(*start, 1);
  builder.SetInsertPoint(dispatch);
  llvm::PHINode* resumes_at = builder.CreatePHI(builder.getInt32Ty(), 2);
  resumes_at->addIncoming(builder.getInt32(1), start);
  llvm::SwitchInst* resume = builder.CreateSwitch(resumes_at, meeting);
  resume->addCase(builder.getInt32(1), first);
  for (llvm::BasicBlock* block : resumptions) {
    stop(*block->getSinglePredecessor(), resume->getNumCases() + 1);
    resume->addCase(builder.getInt32(resume->getNumCases() + 1), block);
  }

  llvm::BasicBlock* end = add_block();
  builder.SetInsertPoint(meeting);
  const RoundEnd round = end_round(builder, builder.CreateLoad(builder.getInt32Ty(), state));
  resumes_at->addIncoming(round.resumes_at, meeting);
  builder.CreateCondBr(round.any_alive, dispatch, end);
  llvm::IRBuilder<>(end).CreateRetVoid();
  make_loops_reducible(kernel);
}

}  // namespace kjit::frontends::spirv
