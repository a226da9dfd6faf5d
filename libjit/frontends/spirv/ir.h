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

/// Runs passes given as for `opt -passes`.
void run_passes(llvm::Module& module, const char* pipeline);

/// Removes all but these kernels and what they use. Variables stay.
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
/// Whether the kernel has warp operations. Throws unless the whole block reaches each.
bool check_warp_operations(llvm::Function& kernel, const std::string& name);
/// Lets threads return early or branch around `__syncthreads`, as they can on a GPU.
void make_barriers_uniform(llvm::Function& kernel);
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
