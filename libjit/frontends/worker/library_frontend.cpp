// Runs another program's call of NVRTC, hipRTC, nvJitLink or OpenCL, with nothing added.

#include <unistd.h>

#include <functional>

#include "frontends/compilers/hiprtc.h"
#include "frontends/compilers/nvjitlink.h"
#include "frontends/compilers/nvrtc.h"
#include "frontends/compilers/opencl.h"
#include "frontends/verbatim_outputs.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/recording_view.h"
#include "os/descriptor.h"

namespace kjit::frontends {
namespace {

Invocation invocation_of(const Job& job) {
  return {job.name, job.source, job.headers, job.options, job.kernels};
}

template <class Library>
class CompilerFrontend final : public Frontend {
 public:
  explicit CompilerFrontend(const Setup& setup) : setup_(setup), library_(setup) {}

  Reply run(const Job& job) override {
    if (::chdir(job.roots.source_dir.c_str()) != 0) throw os::SystemError("chdir");
    RecordingView files(setup_, job);
    Compilation made = library_.compile_verbatim(invocation_of(job));
    for (std::size_t i = 0; i < made.lowered_names.size(); ++i) {
      made.outputs.emplace_back(outputs::lowered_name(job.kernels[i]), made.lowered_names[i]);
    }
    return files.reply(std::move(made));
  }

 private:
  const Setup& setup_;
  Library library_;
};

class LinkerFrontend final : public Frontend {
 public:
  explicit LinkerFrontend(const Setup& setup) : library_(setup.library) {}

  Reply run(const Job& job) override {
    Compilation made = link_verbatim(library_, invocation_of(job), job.task == Task::verbatim);
    return {.verdict = made.status == 0 ? Verdict::built : Verdict::rejected,
            .verbatim = std::move(made)};
  }

 private:
  os::SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Frontend> make_verbatim_library(const Setup& setup) {
  switch (setup.compiler) {
    case Compiler::nvrtc: return std::make_unique<CompilerFrontend<NvrtcCompiler>>(setup);
    case Compiler::hiprtc: return std::make_unique<CompilerFrontend<HiprtcCompiler>>(setup);
    case Compiler::nvjitlink: return std::make_unique<LinkerFrontend>(setup);
    default: return std::make_unique<CompilerFrontend<OpenClCompiler>>(setup);
  }
}

}  // namespace kjit::frontends
