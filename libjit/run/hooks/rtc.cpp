// NVRTC and hipRTC, whose functions differ only in their prefix.

#include <algorithm>

#include "frontends/compilers/calls.h"
#include "run/hooks/hooks.h"

namespace kjit::run {
namespace {

struct Program {
  frontends::Invocation invocation;
  /// Set once kjit has answered its compile, so that the real program is still not compiled.
  std::optional<Answer> answer{};
  /// If set, why its compiles go to the real library.
  std::string objection{};
};

using Programs = Handles<Program>;

int create(const Intercepted& call) {
  const int status = call.pass_for_status();
  if (status != 0) return status;
  const auto text = [](const char* given) { return given != nullptr ? given : ""; };
  frontends::Invocation invocation{text(call.argument<const char*>(2)),
                                   text(call.argument<const char*>(1))};
  for (int i = 0; i < call.argument<int>(3); ++i) {
    invocation.headers.emplace_back(text(call.argument<const char**>(5)[i]),
                                    text(call.argument<const char**>(4)[i]));
  }
  Programs::all().set(*call.argument<void**>(0),
                      std::make_shared<Program>(Program{std::move(invocation)}));
  return 0;
}

/// Brings the real program to where the caller believes that it is.
void hand_over(const Intercepted& call, ToolKind tool, Program& program, std::string objection) {
  const bool was_served =
      program.objection.empty() && program.answer && program.answer->status == 0;
  program.objection = std::move(objection);
  if (!was_served) return;
  record_uncached(tool, program.objection);
  int (*compile)(void*, int, const char* const*) = nullptr;
  os::SharedLibrary(call.library())
      .require(compile, concat(name_of(tool), "CompileProgram").c_str());
  const auto options = frontends::c_strings(program.invocation.options);
  compile(call.argument<void*>(0), static_cast<int>(options.size()), options.data());
}

int compile(const Intercepted& call, ToolKind tool, Program& program) {
  const int count = call.argument<int>(1);
  const char* const* const options = call.argument<const char**>(2);
  if (count < 0 ||
      (count > 0 && (options == nullptr || std::count(options, options + count, nullptr) > 0))) {
    return call.pass_for_status();
  }
  if (program.answer && program.answer->status == 0) {
    hand_over(call, tool, program, "compiles one program twice");
  }
  if (!program.objection.empty()) {
    record_uncached(tool, program.objection);
    return call.pass_for_status();
  }

  program.invocation.options.assign(options, options + count);
  program.answer = serve(tool, [&](verbatim::Tools& tools) {
    return Prepared{verbatim::library_call(tool, program.invocation, os::absolute(".")),
                    tools.library(tool, call.library())};
  });
  if (program.answer) return program.answer->status;
  program.objection = "compiles one program twice";
  return call.pass_for_status();
}

std::optional<int> give_lowered_name(const Intercepted& call, const Answer& answer) {
  const char* const expression = call.argument<const char*>(1);
  const char** const result = call.argument<const char**>(2);
  if (expression == nullptr || result == nullptr) return call.pass_for_status();
  const std::string* const name = answer.find(frontends::outputs::lowered_name(expression));
  if (name == nullptr) return std::nullopt;
  *result = name->c_str();
  return 0;
}

}  // namespace

int hook_rtc(Intercepted& call, ToolKind tool) {
  const std::string_view prefix = name_of(tool);
  const std::string_view function =
      call.name().starts_with(prefix) ? call.name().substr(prefix.size()) : call.name();
  if (function == "CreateProgram") return create(call);
  if (function == "DestroyProgram") {
    if (void** const handle = call.argument<void**>(0)) Programs::all().set(*handle, nullptr);
    return call.pass_for_status();
  }
  const std::shared_ptr<Program> program = Programs::all().find(call.argument<void*>(0));
  if (!program) {
    if (function == "CompileProgram" || function == "LinkComplete" || function == "__nvrtcCPEx") {
      record_uncached(tool, concat("calls ", call.name(), " on a handle that kjit doesn't know"));
    }
    return call.pass_for_status();
  }
  if (function == "CompileProgram") return compile(call, tool, *program);
  if (!program->objection.empty()) return call.pass_for_status();

  if (program->answer) {
    const auto status = function == "GetLoweredName"
                            ? give_lowered_name(call, *program->answer)
                            : give_output(call, function, *program->answer);
    if (status) return *status;
  }
  const bool is_compiled = program->answer && program->answer->status == 0;
  if (!is_compiled && function == "AddNameExpression") {
    const int status = call.pass_for_status();
    if (status == 0)
      program->invocation.name_expressions.emplace_back(call.argument<const char*>(1));
    return status;
  }
  // Asking a program that is not compiled for its outputs changes nothing.
  if (is_compiled || !function.starts_with("Get")) {
    hand_over(call, tool, *program, concat("calls ", call.name()));
  }
  return call.pass_for_status();
}

}  // namespace kjit::run
