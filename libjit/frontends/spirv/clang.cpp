#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "frontends/compilers/calls.h"
#include "frontends/spirv/ir.h"
#include "frontends/worker/frontend.h"

namespace kjit::frontends::spirv {
namespace {

clang::TextDiagnosticPrinter printer_for(clang::CompilerInstance& compiler,
                                         llvm::raw_ostream& messages) {
#if LLVM_VERSION_MAJOR < 21
  return {messages, &compiler.getDiagnosticOpts()};
#else
  return {messages, compiler.getDiagnosticOpts()};
#endif
}

void create_diagnostics(clang::CompilerInstance& compiler, clang::DiagnosticConsumer& printer) {
#if LLVM_VERSION_MAJOR == 20 || LLVM_VERSION_MAJOR == 21
  compiler.createDiagnostics(*llvm::vfs::getRealFileSystem(), &printer, false);
#else
#if LLVM_VERSION_MAJOR > 21
  compiler.createVirtualFileSystem();
#endif
  compiler.createDiagnostics(&printer, false);
#endif
}

bool execute(clang::FrontendAction& action, const std::vector<std::string>& arguments,
             const char* unit_name, const std::string& unit, std::string& log) {
  llvm::raw_string_ostream messages(log);
  std::vector<const char*> command = c_strings(arguments);
  command.push_back(unit_name);

  clang::CompilerInstance compiler;
  compiler.setVerboseOutputStream(messages);
  clang::TextDiagnosticPrinter printer = printer_for(compiler, messages);
  // The first engine reports bad options, and the second obeys the good ones.
  create_diagnostics(compiler, printer);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), command,
                                                 compiler.getDiagnostics())) {
    return false;
  }
  if (const auto& inputs = compiler.getFrontendOpts().Inputs;
      inputs.size() != 1 || inputs[0].getFile() != unit_name) {
    throw InvalidArgument("an option lacks its value, or a word among the options is not one");
  }
  create_diagnostics(compiler, printer);
  compiler.getPreprocessorOpts().addRemappedFile(unit_name,
                                                 llvm::MemoryBuffer::getMemBuffer(unit).release());

  return compiler.ExecuteAction(action);
}

}  // namespace

std::unique_ptr<llvm::Module> run_clang(llvm::LLVMContext& context,
                                        const std::vector<std::string>& arguments,
                                        const std::string& unit, std::string& log) {
  clang::EmitLLVMOnlyAction action(&context);
  return execute(action, arguments, "kjit-unit", unit, log) ? action.takeModule() : nullptr;
}

bool precompile_header(const std::vector<std::string>& arguments, const std::string& text) {
  clang::GeneratePCHAction action;
  std::string log;
  return execute(action, arguments, "kjit-prelude", text, log) && log.empty();
}

}  // namespace kjit::frontends::spirv
