#include <llvm/Analysis/ValueTracking.h>

#include <cstdio>

#include "base/text.h"
#include "frontends/spirv/ir.h"

namespace kjit::frontends::spirv {
namespace {

std::string literal_of(const llvm::Value* value, std::string_view what) {
  llvm::StringRef text;
  if (!llvm::getConstantStringInfo(value->stripPointerCasts(), text)) {
    throw InvalidArgument(concat("error: on OpenCL, ", what, " must be a string literal"));
  }
  return text.str();
}

/// OpenCL's format for a call, and the arguments that go with it. OpenCL writes 64 bits as `l`,
/// without which PoCL narrows a double, and takes only literals for `%s`, so those become part of
/// the format.
std::string convert_format(const llvm::CallInst& call, std::vector<llvm::Value*>& arguments) {
  const std::string format = literal_of(call.getArgOperand(0), "printf's format");
  std::string converted;
  unsigned next = 1;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%' || format[at + 1] == '%') {
      converted += format[at] == '%' ? format.substr(at++, 2) : format.substr(at, 1);
      continue;
    }
    const std::size_t length = format.find_first_not_of("-+ #0123456789.", at + 1);
    const std::size_t letter = format.find_first_not_of("hlzjt", length);
    if (letter == format.npos || !contains("diouxXcsfFeEgGaAp", format.substr(letter, 1)) ||
        next == call.arg_size()) {
      throw InvalidArgument(
          concat("error: printf's format ", in_quotes(format),
                 " has too few arguments, or a conversion that OpenCL lacks, such as %*d"));
    }
    llvm::Value* argument = call.getArgOperand(next++);
    const std::string flags = format.substr(at, length - at);
    if (format[letter] == 's') {
      const std::string text = literal_of(argument, "printf's argument for %s");
      std::string padded(
          static_cast<std::size_t>(std::snprintf(nullptr, 0, (flags + 's').c_str(), text.c_str())),
          ' ');
      std::snprintf(padded.data(), padded.size() + 1, (flags + 's').c_str(), text.c_str());
      converted += replace_all(padded, "%", "%%");
    } else {
      const bool is_short = format[length] == 'h';
      converted += concat(flags,
                          is_short ? format.substr(length, letter - length)
                          : argument->getType()->getScalarSizeInBits() == 64 ? "l"
                                                                             : "",
                          format[letter]);
      arguments.push_back(argument);
    }
    at = letter;
  }
  return converted;
}

}  // namespace

void lower_printf(llvm::Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  auto* const type = llvm::FunctionType::get(
      builder.getInt32Ty(), {pointer_to(builder.getInt8Ty(), constant_space)}, true);
  if (llvm::Function* declared = module.getFunction("printf");
      declared != nullptr && declared->getFunctionType() != type) {
    declared->setName("__kjit_printf");
  }

  for (llvm::CallInst* call : calls_to(kernel, "__kjit_printf")) {
    std::vector<llvm::Value*> arguments(1);
    const std::string format = convert_format(*call, arguments);
    builder.SetInsertPoint(call);
    arguments[0] = builder.CreatePointerCast(
        builder.CreateGlobalString(format, ".format", constant_space), type->getParamType(0));
    auto* function =
        llvm::cast<llvm::Function>(module.getOrInsertFunction("printf", type).getCallee());
    function->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    llvm::CallInst* replacement = builder.CreateCall(function, arguments);
    replacement->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    call->replaceAllUsesWith(replacement);
    call->eraseFromParent();
  }
}

}  // namespace kjit::frontends::spirv
