#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "frontends/compilers/calls.h"
#include "frontends/spirv/ir.h"
#include "frontends/worker/frontend.h"

namespace kjit::frontends::spirv {

std::unique_ptr<llvm::Module> run_clang(llvm::LLVMContext& context,
                                        const std::vector<std::string>& arguments,
                                        const std::string& unit, std::string& log) {
  constexpr const char* unit_name = "kjit-unit";
  llvm::raw_string_ostream messages(log);
  std::vector<const char*> command = c_strings(arguments);
  command.push_back(unit_name);

  clang::CompilerInstance compiler;
  compiler.setVerboseOutputStream(messages);
  clang::TextDiagnosticPrinter printer(messages, &compiler.getDiagnosticOpts());
  // The first engine reports bad options, and the second obeys the good ones.
  compiler.createDiagnostics(&printer, false);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), command,
                                                 compiler.getDiagnostics())) {
    return nullptr;
  }
  if (const auto& inputs = compiler.getFrontendOpts().Inputs;
      inputs.size() != 1 || inputs[0].getFile() != unit_name) {
    throw InvalidArgument("an option lacks its value, or a word among the options is not one");
  }
  compiler.createDiagnostics(&printer, false);
  compiler.getPreprocessorOpts().addRemappedFile(unit_name,
                                                 llvm::MemoryBuffer::getMemBuffer(unit).release());

  clang::EmitLLVMOnlyAction action(&context);
  return compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
}

}  // namespace kjit::frontends::spirv
