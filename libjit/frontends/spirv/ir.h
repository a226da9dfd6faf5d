// The steps from clang's LLVM IR to SPIR-V. Each throws InvalidArgument, naming the construct, for
// what OpenCL can't do.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <vector>

#include "frontends/protocol.h"
#include "frontends/spirv/llvm_versions.h"

namespace kjit::frontends::spirv {

enum AddressSpace : unsigned {
  private_space,
  global_space,
  constant_space,
  local_space,
  generic_space
};

/// Runs clang on a translation unit. Null if it has errors.
std::unique_ptr<llvm::Module> run_clang(llvm::LLVMContext& context,
                                        const std::vector<std::string>& arguments,
                                        const std::string& unit, std::string& log);

/// The same, to the file that the arguments name. False if clang has anything to say.
bool precompile_header(const std::vector<std::string>& arguments, const std::string& text);

/// Runs passes given as for `opt -passes`.
void run_passes(llvm::Module& module, const char* pipeline);

/// Removes all but these kernels and what they use. Variables stay, and so does the warp runtime.
void keep_only(llvm::Module& module, const std::vector<KernelInfo>& kernels);

/// Every kernel of an OpenCL C module, with its parameters.
std::vector<KernelInfo> opencl_kernels(const llvm::Module& module);

/// Inlines everything, and turns what is CUDA's into what OpenCL has. Adds hidden parameters and
/// the variables to `metadata`, whose kernels are the module's.
void lower_cuda(llvm::Module& module, BinaryMetadata& metadata);

/// Works around what CPU drivers get wrong in valid OpenCL C.
void lower_opencl(llvm::Module& module);

/// Has the `always-inline` pass inline its calls, unless it is a kernel or has no body.
void mark_for_inlining(llvm::Function& function);
/// Gives each thread a copy of the by-value structs that it may write. PoCL has one for a block.
void copy_written_parameters(llvm::Function& function);

// The parts of `lower_cuda`, for a module whose kernels call only built-ins.
void lower_printf(llvm::Function& kernel);
void lower_hidden_state(llvm::Module& module, BinaryMetadata& metadata);
/// The first of these calls that only some threads of a block may reach, or null.
const llvm::CallInst* first_partial(llvm::Function& kernel,
                                    const std::vector<llvm::CallInst*>& calls);
/// Whether the threads of a valid OpenCL C kernel may come to a barrier by ways that PoCL can't
/// follow. A plain branch around barriers is no such way, since all threads must take it alike.
bool has_intricate_barriers(llvm::Function& kernel);
/// Lets threads return early or branch around `__syncthreads`, as they can on a GPU.
void make_barriers_uniform(llvm::Function& kernel);

/// What the threads learn when they have all met at the end of a round.
struct RoundEnd {
  llvm::Value* any_alive;
  llvm::Value* resumes_at;  ///< The thread's state, or 0 if it sits the next round out.
};
/// Turns the kernel into a loop of rounds, and removes the `stops`. In each round, a thread runs
/// from where it stopped to its next stop or its return. Then all meet at the one place that has
/// real barriers, which `end_round` fills. A thread's state is 0 once it has returned, and
/// otherwise grows with the place of its stop in the list.
void run_in_rounds(llvm::Function& kernel, const std::vector<llvm::CallInst*>& stops,
                   llvm::function_ref<RoundEnd(llvm::IRBuilder<>&, llvm::Value* state)> end_round);

/// The places where a thread waits for its warp. headers/kjit/spirv/warp.h has the other half.
std::vector<llvm::CallInst*> warp_operations(llvm::Function& kernel);
/// Adds such a place, for the threads that came the same way.
void converge_before(llvm::Instruction& instruction);
/// Adds them where `volatile` shared memory passes values between threads with no barrier.
void keep_volatile_accesses_in_step(llvm::Function& kernel);
/// Whether every thread of a block comes to each warp operation and each barrier.
bool whole_block_meets(llvm::Function& kernel);
/// Replaces the warp operations with calls of the prelude's functions, which are then to be
/// inlined.
void lower_warp_operations(llvm::Function& kernel);
/// Those functions' names start with this. They stay in the module until that is done.
inline constexpr llvm::StringLiteral warp_runtime_prefix = "__kjit_warp_";

/// Rewrites the compiler's built-in functions that the translator lacks, where there is a way.
void lower_builtins(llvm::Function& function);
/// Throws for the first instruction that OpenCL or the translator can't do.
void refuse_unsupported(llvm::Function& function, const std::string& name, Language language);
/// What it throws. With line information in the module, the message starts with the user's line.
struct Unsupported : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};
/// Builds a local aggregate that has addresses in it by stores, in place of a copy from a constant.
void expand_constant_copies(llvm::Function& function);
/// Gives each atomic an address space, chosen at run time where it must be. Intel's CPU runtime has
/// no atomics for generic pointers.
void resolve_generic_atomics(llvm::Function& kernel);

std::string to_spirv(llvm::Module& module);
/// The last step of `to_spirv`. Empty if it fails, with the reason in `problem`.
std::string run_translator(llvm::Module& module, std::string& problem);
/// LLVM bitcode in the SPIR 1.2 dialect.
std::string to_spir(const std::string& spirv);

/// The instructions of a function that call `callee`.
std::vector<llvm::CallInst*> calls_to(llvm::Function& function, llvm::StringRef callee);
/// Calls an OpenCL built-in that takes one `unsigned`.
llvm::CallInst* call_builtin(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                             unsigned argument);

inline constexpr llvm::StringLiteral barrier_name = "_Z7barrierj";
inline constexpr llvm::StringLiteral to_global_name = "__to_global";

}  // namespace kjit::frontends::spirv
