#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

#include <algorithm>

#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {

void run_passes(llvm::Module& module, const char* pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  // LLVM's own name for this pass takes the generic space from a target, and there is none here.
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& passes, auto) {
        if (name == "resolve-generic") passes.addPass(llvm::InferAddressSpacesPass(generic_space));
        return name == "resolve-generic";
      });

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    throw Error(toString(std::move(error)));
  }
  passes.run(module, modules);
}

void keep_only(llvm::Module& module, const std::vector<KernelInfo>& kernels) {
  for (const char* name : {"llvm.used", "llvm.compiler.used"}) {
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    variable.setComdat(nullptr);
    if (variable.getName().contains("__kjit") && variable.hasInitializer()) {
      variable.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const bool is_wanted =
        function.getName().str().starts_with(warp_runtime_prefix.data()) ||
        std::ranges::find(kernels, function.getName(), &KernelInfo::lowered_name) != kernels.end();
    function.setComdat(nullptr);
    function.setVisibility(llvm::GlobalValue::DefaultVisibility);
    function.setLinkage(is_wanted ? llvm::GlobalValue::ExternalLinkage
                                  : llvm::GlobalValue::InternalLinkage);
  }
  run_passes(module, "globaldce");
}

void mark_for_inlining(llvm::Function& function) {
  // In OpenCL C, one kernel may call another.
  const bool is_kernel = function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL;
  if (function.isDeclaration() || (is_kernel && function.use_empty())) return;
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
}

std::vector<llvm::CallInst*> calls_to(llvm::Function& function, llvm::StringRef callee) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->getCalledOperand()->getName() == callee) calls.push_back(call);
    }
  }
  return calls;
}

llvm::CallInst* call_builtin(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                             unsigned argument) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  auto* function = llvm::cast<llvm::Function>(
      module.getOrInsertFunction(name, result, builder.getInt32Ty()).getCallee());
  function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  function->setConvergent();
  llvm::CallInst* call = builder.CreateCall(function, builder.getInt32(argument));
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

}  // namespace kjit::frontends::spirv
