#include "core/dtypes.h"
#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

std::string text_of(const llvm::Argument& argument, const char* metadata) {
  const llvm::MDNode* list = argument.getParent()->getMetadata(metadata);
  return llvm::cast<llvm::MDString>(list->getOperand(argument.getArgNo()))->getString().str();
}

std::optional<DType> dtype_called(llvm::StringRef name) {
  for (const DTypeInfo& info : all_dtypes) {
    // Vector types are not numbers, though a complex dtype is passed as one.
    if (info.opencl_type == std::string_view(name) && !std::string_view(name).ends_with('2'))
      return info.dtype;
  }
  return name == "signed char" ? std::optional(int8) : std::nullopt;
}

Parameter parameter_of(const llvm::Argument& argument) {
  using enum Parameter::Kind;
  const llvm::DataLayout& layout = argument.getParent()->getParent()->getDataLayout();
  const std::string spelled = text_of(argument, "kernel_arg_base_type");
  llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  Parameter parameter{structure, static_cast<std::uint32_t>(layout.getTypeAllocSize(type)),
                      static_cast<std::uint32_t>(layout.getABITypeAlign(type).value())};

  if (!type->isPointerTy()) {
    parameter.dtype = dtype_called(spelled);
    if (parameter.dtype) parameter.kind = scalar;
  } else if (!spelled.ends_with('*')) {
    parameter.kind = unknown;  // An image or a sampler: a native handle, by value.
  } else if (type->getPointerAddressSpace() == local_space) {
    parameter.kind = local_memory;
  } else {
    parameter.kind = pointer;
    if (spelled != "char*") parameter.dtype = dtype_called(llvm::StringRef(spelled).drop_back());
    parameter.is_const =
        type->getPointerAddressSpace() == constant_space ||
        text_of(argument, "kernel_arg_type_qual").find("const") != std::string::npos;
    parameter.pointee_alignment =
        static_cast<std::uint32_t>(argument.getParamAlign().valueOrOne().value());
  }
  return parameter;
}

/// clang names a kernel's own `local` variables after it.
std::uint32_t local_bytes(const llvm::Function& kernel) {
  const llvm::Module& module = *kernel.getParent();
  const std::string prefix = kernel.getName().str() + '.';
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() == local_space && !variable.use_empty() &&
        std::string_view(variable.getName()).starts_with(prefix)) {
      bytes += module.getDataLayout().getTypeAllocSize(variable.getValueType());
    }
  }
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, UINT32_MAX));
}

}  // namespace

std::vector<KernelInfo> opencl_kernels(const llvm::Module& module) {
  std::vector<KernelInfo> kernels;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
      continue;
    }
    KernelInfo& kernel =
        kernels.emplace_back(KernelInfo{function.getName().str(), function.getName().str()});
    kernel.resources.shared_bytes = local_bytes(function);
    for (const llvm::Argument& argument : function.args()) {
      kernel.parameters.push_back(parameter_of(argument));
    }
  }
  return kernels;
}

}  // namespace kjit::frontends::spirv
