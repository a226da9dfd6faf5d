#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>
#include <map>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

// These follow headers/kjit/spirv/warp.h.
enum Wait : unsigned { has_returned, for_block, for_mask, for_convergence, for_others };
constexpr llvm::StringLiteral meet_name = "__kjit_meet";    // (wait, mask)
constexpr llvm::StringLiteral share_name = "__kjit_share";  // (wait, mask, word) -> lanes
constexpr unsigned goes_on_bit = 32;
constexpr unsigned any_alive_bit = 33;

llvm::CallInst* call_runtime(llvm::IRBuilder<>& builder, const char* name,
                             llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Function* function =
      builder.GetInsertBlock()->getModule()->getFunction(warp_runtime_prefix.str() + name);
  llvm::CallInst* call = builder.CreateCall(function, arguments);
  call->setCallingConv(function->getCallingConv());
  return call;
}

std::vector<llvm::CallInst*> all_stops(llvm::Function& kernel) {
  std::vector<llvm::CallInst*> stops = warp_operations(kernel);
  llvm::append_range(stops, calls_to(kernel, barrier_name));
  return stops;
}

/// Where the whole block arrives, a barrier does for a warp.
void lower_in_step(llvm::Function& kernel) {
  for (llvm::CallInst* operation : warp_operations(kernel)) {
    llvm::IRBuilder<> builder(operation);
    if (operation->getType()->isVoidTy()) {
      call_builtin(builder, barrier_name, builder.getVoidTy(), 3);
    } else {
      call_runtime(builder, "share_in_step", operation->getArgOperand(2));
      operation->replaceAllUsesWith(builder.getInt32(~0U));
    }
    operation->eraseFromParent();
  }
}

bool may_wait_for_convergence(const llvm::CallInst* operation) {
  const auto* wait = llvm::dyn_cast<llvm::ConstantInt>(operation->getArgOperand(0));
  return wait == nullptr || wait->equalsInt(for_convergence);
}

/// Threads converge by letting the one that is furthest behind go first. In a loop, a thread that
/// skips an operation would seem to be behind once it is an iteration ahead, unless it waits at the
/// iteration's end.
void converge_at_latches(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  llvm::SetVector<const llvm::Loop*> skipping;
  for (const llvm::CallInst* operation : warp_operations(kernel)) {
    if (!may_wait_for_convergence(operation)) continue;
    const llvm::BasicBlock* block = operation->getParent();
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop != nullptr;
         loop = loop->getParentLoop()) {
      const llvm::BasicBlock* latch = loop->getLoopLatch();
      if (loop != loops.getLoopFor(block) || latch == nullptr ||
          !dominators.dominates(block, latch)) {
        skipping.insert(loop);
      }
    }
  }
  std::vector<std::pair<llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*>>> back_edges;
  for (const llvm::Loop* loop : skipping) {
    loop->getLoopLatches(back_edges.emplace_back(loop->getHeader(), 0).second);
  }
  for (const auto& [header, latches] : back_edges) {
    converge_before(*llvm::SplitBlockPredecessors(header, latches, "")->getTerminator());
  }
}

void meet_before(llvm::Instruction& instruction, Wait wait) {
  llvm::IRBuilder<> builder(&instruction);
  const llvm::FunctionCallee meet = instruction.getModule()->getOrInsertFunction(
      meet_name, builder.getVoidTy(), builder.getInt32Ty(), builder.getInt32Ty());
  llvm::CallInst* call = builder.CreateCall(meet, {builder.getInt32(wait), builder.getInt32(0)});
  call->setCallingConv(llvm::cast<llvm::Function>(call->getCalledOperand())->getCallingConv());
  call->setConvergent();
}

/// Whether all that a loop does is to try one place in memory until another thread changes it. The
/// loop of a lock-free update compares with something new each time, and needs no one's help.
bool is_spinning(const llvm::Loop& loop) {
  if (!loop.isInnermost()) return false;
  bool polls = false;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      if (instruction.isAtomic() ||
          (instruction.isVolatile() && llvm::isa<llvm::LoadInst>(instruction))) {
        const auto is_fixed = [&](const llvm::Value* operand) {
          const auto* cast = llvm::dyn_cast<llvm::CastInst>(operand);
          return loop.isLoopInvariant(cast != nullptr ? cast->getOperand(0) : operand);
        };
        if (!llvm::all_of(instruction.operand_values(), is_fixed)) return false;
        polls = true;
      } else if (llvm::isa<llvm::StoreInst>(instruction)) {
        return false;
      }
    }
  }
  return polls;
}

/// Whether a barrier in place of a convergence could hold up the thread that others are spinning
/// for.
bool may_converge_under_a_lock(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(calls_to(kernel, meet_name), may_wait_for_convergence) &&
         llvm::any_of(loops.getLoopsInPreorder(),
                      [](const llvm::Loop* loop) { return is_spinning(*loop); });
}

/// The thread that holds a lock may be waiting for the round to end.
void yield_in_spin_loops(llvm::Function& kernel) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  std::vector<std::pair<llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*>>> back_edges;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (is_spinning(*loop))
      loop->getLoopLatches(back_edges.emplace_back(loop->getHeader(), 0).second);
  }
  for (const auto& [header, latches] : back_edges) {
    meet_before(*llvm::SplitBlockPredecessors(header, latches, "")->getTerminator(), for_others);
  }
}

/// As a thread would come to them: a branch before its join, and a loop before what follows it.
std::vector<llvm::CallInst*> in_program_order(llvm::Function& kernel,
                                              std::vector<llvm::CallInst*> stops) {
  const llvm::DominatorTree dominators(kernel);
  const llvm::LoopInfo loops(dominators);
  std::map<const llvm::BasicBlock*, std::vector<std::size_t>> places;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    const llvm::Loop* around = loops.getLoopFor(block);
    if (around != nullptr && around->getHeader() == block) around = around->getParentLoop();
    std::vector<std::size_t> place;
    if (around != nullptr) place = places.at(around->getHeader());
    place.push_back(places.size());
    places[block] = std::move(place);
  }
  std::ranges::sort(stops, [&](const llvm::CallInst* a, const llvm::CallInst* b) {
    return a->getParent() == b->getParent() ? a != b && a->comesBefore(b)
                                            : places[a->getParent()] < places[b->getParent()];
  });
  return stops;
}

/// Intel's CPU runtime, when it vectorizes the rounds, may let a thread through a barrier early. It
/// leaves alone a kernel that claims to have vectors of its own.
void keep_from_vectorizer(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(kernel.getContext());
  llvm::Constant* type = llvm::UndefValue::get(llvm::FixedVectorType::get(builder.getFloatTy(), 4));
  kernel.setMetadata(
      "vec_type_hint",
      llvm::MDNode::get(kernel.getContext(), {llvm::ConstantAsMetadata::get(type),
                                              llvm::ConstantAsMetadata::get(builder.getInt32(0))}));
}

/// Each thread notes what it waits for, and between rounds the prelude's scheduler says who goes
/// on.
void lower_in_rounds(llvm::Function& kernel) {
  keep_from_vectorizer(kernel);
  yield_in_spin_loops(kernel);
  converge_at_latches(kernel);
  llvm::IRBuilder<> builder(&kernel.front().front());
  llvm::Type* const number = builder.getInt32Ty();
  const std::array<llvm::Value*, 3> request{
      builder.CreateAlloca(number), builder.CreateAlloca(number), builder.CreateAlloca(number)};
  llvm::Value* const lanes = builder.CreateAlloca(number);
  const auto note = [&](llvm::Instruction* at, std::vector<llvm::Value*> values) {
    builder.SetInsertPoint(at);
    values.resize(request.size(), builder.getInt32(0));
    for (std::size_t i = 0; i < request.size(); ++i) builder.CreateStore(values[i], request[i]);
  };

  for (llvm::BasicBlock& block : kernel) {
    if (llvm::isa<llvm::ReturnInst>(block.back()))
      note(&block.back(), {builder.getInt32(has_returned)});
  }
  for (llvm::CallInst* barrier : calls_to(kernel, barrier_name)) {
    note(barrier, {builder.getInt32(for_block)});
  }
  for (llvm::CallInst* operation : warp_operations(kernel)) {
    note(operation, {operation->arg_begin(), operation->arg_end()});
    builder.SetInsertPoint(operation->getNextNode());
    if (!operation->use_empty()) operation->replaceAllUsesWith(builder.CreateLoad(number, lanes));
  }

  const auto end_round = [&](llvm::IRBuilder<>& at_end, llvm::Value* state) {
    std::vector<llvm::Value*> arguments{state};
    for (llvm::Value* part : request) arguments.push_back(at_end.CreateLoad(number, part));
    llvm::Value* answer = call_runtime(at_end, "end_round", arguments);
    at_end.CreateStore(at_end.CreateTrunc(answer, number), lanes);
    const auto has = [&](unsigned bit) {
      return at_end.CreateIsNotNull(at_end.CreateAnd(answer, 1ULL << bit));
    };
    return RoundEnd{has(any_alive_bit),
                    at_end.CreateSelect(has(goes_on_bit), state, at_end.getInt32(0))};
  };
  run_in_rounds(kernel, in_program_order(kernel, all_stops(kernel)), end_round);
}

}  // namespace

std::vector<llvm::CallInst*> warp_operations(llvm::Function& kernel) {
  std::vector<llvm::CallInst*> operations = calls_to(kernel, meet_name);
  llvm::append_range(operations, calls_to(kernel, share_name));
  return operations;
}

void converge_before(llvm::Instruction& instruction) { meet_before(instruction, for_convergence); }

bool whole_block_meets(llvm::Function& kernel) {
  return first_partial(kernel, all_stops(kernel)) == nullptr && !may_converge_under_a_lock(kernel);
}

void lower_warp_operations(llvm::Function& kernel) {
  whole_block_meets(kernel) ? lower_in_step(kernel) : lower_in_rounds(kernel);
}

}  // namespace kjit::frontends::spirv
