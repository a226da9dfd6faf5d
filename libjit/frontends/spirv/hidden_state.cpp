#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>

#include <map>

#include "base/text.h"
#include "formats/inspect.h"
#include "frontends/spirv/ir.h"

// Dynamic shared memory, module variables and the assertion status each become a last parameter.
// OpenCL 1.2 has no variables that kernels share, and PoCL gives each kernel a copy of its own.
namespace kjit::frontends::spirv {
namespace {

using Kind = Parameter::Kind;

struct VariableLocation {
  Kind parameter;
  std::uint64_t offset;
};
using VariableLayout = std::map<const llvm::Value*, VariableLocation>;

void append_bytes(std::string& image, llvm::GlobalVariable& variable, std::uint64_t size) {
  llvm::Constant* value = variable.getInitializer();
  if (value->isNullValue() || llvm::isa<llvm::UndefValue>(value)) {
    return image.resize(image.size() + size);
  }
  llvm::Type* byte = llvm::Type::getInt8Ty(variable.getContext());
  for (std::uint64_t i = 0; i < size; ++i) {
    const llvm::Constant* read = llvm::ConstantFoldLoadFromConst(
        value, byte, llvm::APInt(64, i), variable.getParent()->getDataLayout());
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(read);
    if (number == nullptr && !llvm::isa_and_nonnull<llvm::UndefValue>(read)) {
      throw InvalidArgument(concat("error: the variable ", demangle(variable.getName().str()),
                                   " starts out holding an address, which OpenCL can't do"));
    }
    image += static_cast<char>(number != nullptr ? number->getZExtValue() : 0);
  }
}

VariableLayout lay_out_variables(llvm::Module& module, BinaryMetadata& metadata) {
  VariableLayout layout;
  const llvm::DataLayout& sizes = module.getDataLayout();
  for (llvm::GlobalVariable& variable : module.globals()) {
    variable.removeDeadConstantUsers();
    if (variable.getAddressSpace() == local_space && variable.isDeclaration()) {
      layout[&variable] = {Kind::hidden_shared, 0};
    }
    if (variable.getAddressSpace() == local_space || variable.getAddressSpace() == constant_space) {
      continue;
    }
    if (variable.isDeclaration()) {
      throw InvalidArgument(concat("error: the variable ", demangle(variable.getName().str()),
                                   " is not defined in this source"));
    }
    std::string& image = metadata.variable_image;
    image.resize(llvm::alignTo(image.size(), sizes.getPreferredAlign(&variable)));
    layout[&variable] = {Kind::hidden_variables, image.size()};

    const std::uint64_t size = sizes.getTypeAllocSize(variable.getValueType());
    if (!variable.isConstant() || !variable.hasLocalLinkage()) {
      formats::add_variable(metadata, variable.getName(), size);
    }
    metadata.variable_offsets.resize(metadata.variables.size(), image.size());
    append_bytes(image, variable, std::max<std::uint64_t>(size, 1));
  }
  return layout;
}

bool mentions(const llvm::Value* value, const auto& is_wanted) {
  const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value);
  if (expression == nullptr) return is_wanted(value);
  return llvm::any_of(expression->operands(),
                      [&](const llvm::Use& use) { return mentions(use, is_wanted); });
}

bool uses(llvm::Function& kernel, const auto& is_wanted) {
  return llvm::any_of(llvm::instructions(kernel), [&](const llvm::Instruction& instruction) {
    return llvm::any_of(instruction.operands(),
                        [&](const llvm::Use& use) { return mentions(use, is_wanted); });
  });
}

/// OpenCL has no `bool` parameters, and no generic pointers among them.
llvm::Type* parameter_type(const llvm::Argument& argument) {
  llvm::Type* type = argument.getType();
  if (type->isIntegerTy(1)) return llvm::Type::getInt8Ty(type->getContext());
  if (!type->isPointerTy() || type->getPointerAddressSpace() != generic_space) return type;
  return in_space(type, global_space);
}

/// Moves a kernel's body into a function with more parameters, which takes its place.
llvm::Function& with_parameters(llvm::Function& old, const std::vector<llvm::Type*>& more) {
  std::vector<llvm::Type*> types;
  for (const llvm::Argument& argument : old.args()) types.push_back(parameter_type(argument));
  types.insert(types.end(), more.begin(), more.end());
  llvm::Function& kernel =
      *llvm::Function::Create(llvm::FunctionType::get(old.getReturnType(), types, false),
                              old.getLinkage(), "", old.getParent());
  kernel.copyAttributesFrom(&old);
  kernel.setMetadata("vec_type_hint", old.getMetadata("vec_type_hint"));
  kernel.setSubprogram(old.getSubprogram());
  kernel.takeName(&old);
  move_body(old, kernel);

  llvm::IRBuilder<> builder(&kernel.front().front());
  for (llvm::Argument& argument : old.args()) {
    llvm::Value* value = kernel.getArg(argument.getArgNo());
    value->takeName(&argument);
    argument.replaceAllUsesWith(
        argument.getType()->isPointerTy()    ? builder.CreatePointerCast(value, argument.getType())
        : argument.getType()->isIntegerTy(1) ? builder.CreateIsNotNull(value)
                                             : value);
  }
  old.eraseFromParent();
  return kernel;
}

class Rewriter {
 public:
  Rewriter(const VariableLayout& layout, std::map<Kind, llvm::Value*> parameters,
           llvm::Function& kernel)
      : layout_(layout), parameters_(std::move(parameters)), builder_(&kernel.front().front()) {}

  /// `value`, computed at the kernel's start from the hidden parameters if it depends on them.
  llvm::Value* rewrite(llvm::Value* value) {
    if (!mentions(value, [&](const llvm::Value* v) { return layout_.contains(v); })) return value;
    if (const auto known = made_.find(value); known != made_.end()) return known->second;
    if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value)) {
      llvm::Instruction* instruction = expression->getAsInstruction();
      for (llvm::Use& operand : instruction->operands()) operand = rewrite(operand);
      return made_[value] = builder_.Insert(instruction);
    }
    const VariableLocation location = layout_.at(value);
    llvm::Value* address = parameters_.at(location.parameter);
    if (location.offset != 0) {
      address = builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), address, location.offset);
    }
    return made_[value] = builder_.CreatePointerCast(address, value->getType());
  }

 private:
  const VariableLayout& layout_;
  std::map<Kind, llvm::Value*> parameters_;
  llvm::IRBuilder<> builder_;
  std::map<llvm::Value*, llvm::Value*> made_;
};

void lower_kernel(llvm::Function& old, KernelInfo& info, const VariableLayout& layout) {
  llvm::IRBuilder<> builder(old.getContext());
  const auto needs = [&](Kind kind) {
    if (kind == Kind::hidden_status) return !calls_to(old, "__kjit_trap").empty();
    return uses(old, [&](const llvm::Value* v) {
      return layout.contains(v) && layout.at(v).parameter == kind;
    });
  };
  struct Hidden {
    Kind kind;
    const char* name;
    llvm::Type* type;
  };
  // A driver aligns local memory for the type that it points to.
  std::vector<Hidden> hidden{
      {Kind::hidden_shared, "__kjit_shared",
       pointer_to(llvm::FixedVectorType::get(builder.getInt32Ty(), 4), local_space)},
      {Kind::hidden_variables, "__kjit_variables", pointer_to(builder.getInt8Ty(), global_space)},
      {Kind::hidden_status, "__kjit_status", pointer_to(builder.getInt32Ty(), global_space)}};
  std::erase_if(hidden, [&](const Hidden& one) { return !needs(one.kind); });

  std::vector<llvm::Type*> types;
  types.reserve(hidden.size());
  for (const Hidden& one : hidden) types.push_back(one.type);
  auto position = static_cast<unsigned>(old.arg_size());
  llvm::Function& kernel = with_parameters(old, types);
  std::map<Kind, llvm::Value*> parameters;
  for (const Hidden& one : hidden) {
    (parameters[one.kind] = kernel.getArg(position++))->setName(one.name);
    info.parameters.push_back({one.kind, 8, 8});
  }

  Rewriter rewriter(layout, parameters, kernel);
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::Use& operand : instruction.operands()) operand = rewriter.rewrite(operand);
  }
  for (llvm::CallInst* trap : calls_to(kernel, "__kjit_trap")) {
    builder.SetInsertPoint(trap);
    builder.CreateStore(builder.getInt32(1), parameters.at(Kind::hidden_status));
    trap->eraseFromParent();
  }
  for (const llvm::GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() == local_space &&
        uses(kernel, [&](const llvm::Value* v) { return v == &variable; })) {
      info.resources.shared_bytes += static_cast<std::uint32_t>(
          kernel.getParent()->getDataLayout().getTypeAllocSize(variable.getValueType()));
    }
  }
}

}  // namespace

void lower_hidden_state(llvm::Module& module, BinaryMetadata& metadata) {
  const VariableLayout layout = lay_out_variables(module, metadata);
  for (KernelInfo& info : metadata.kernels) {
    lower_kernel(*module.getFunction(info.lowered_name), info, layout);
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer()) variable.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

}  // namespace kjit::frontends::spirv
