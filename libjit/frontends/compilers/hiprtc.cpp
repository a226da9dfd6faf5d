#include "frontends/compilers/hiprtc.h"

#include "base/text.h"
#include "frontends/compilers/calls.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

std::string comgr_of(const Setup& setup) {
  for (const std::string& companion : setup.companions) {
    if (os::file_name(companion).starts_with("libamd_comgr")) return companion;
  }
  throw Error("libamd_comgr, which it compiles with, is not beside it");
}

}  // namespace

HiprtcCompiler::HiprtcCompiler(const Setup& setup)
    : comgr_(os::SharedLibrary(comgr_of(setup))), library_(setup.library) {
  for (const std::string& companion : setup.companions) os::SharedLibrary{companion};
}

std::vector<std::string> HiprtcCompiler::architectures() const {
  std::vector<std::string> processors;
  std::size_t count = 0;
  comgr_.isa_count(&count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = "";
    comgr_.isa_name(i, &name);
    const std::string_view triple = name;
    const std::string_view processor = triple.substr(triple.find("--") + 2);
    if (!contains(processor, "-")) processors.emplace_back(processor);
  }
  return processors;
}

Compilation HiprtcCompiler::compile(const Invocation& call) const {
  return compile_program(api_, call, [&](void* program, Compilation& result) {
    if (result.status != 0) return;
    add_output(result, Format::hsaco, fetch(program, api_.code_size, api_.code));
  });
}

Compilation HiprtcCompiler::compile_verbatim(const Invocation& call) const {
  return compile_program(api_, call, [&](void* program, Compilation& result) {
    add_answers(result, library_, program, outputs::of_hiprtc,
                [](const std::string& function) { return "hiprtc" + function; });
  });
}

}  // namespace kjit::frontends
