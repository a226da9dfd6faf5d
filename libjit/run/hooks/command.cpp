// nvcc, ptxas and hipcc. This runs in the command's own process, in place of its `main`.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "frontends/verbatim_outputs.h"
#include "interposer/interface.h"
#include "os/environment.h"
#include "producers/verbatim/command_line.h"
#include "run/hooks/session.h"
#include "run/variables.h"

namespace kjit::run {
namespace {

namespace outputs = frontends::outputs;

/// The programs that a command starts are a part of it, whether or not it is cached.
void stop_intercepting() {
  const std::string others = other_auditors();
  others.empty() ? ::unsetenv("LD_AUDIT") : ::setenv("LD_AUDIT", others.c_str(), 1);
}

void print(const Answer& answer, std::string_view output, FILE* stream) {
  if (const std::string* text = answer.find(output))
    std::fwrite(text->data(), 1, text->size(), stream);
  std::fflush(stream);
}

/// As an assembler does, it leaves other hard links to the old output as they are.
void restore(const std::string& path, std::string_view bytes) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0 && status.st_nlink > 1) ::unlink(path.c_str());
  os::overwrite_file(path, bytes);
}

/// Its output is in the entry that the adapter stores for the kernel.
bool is_step_of_triton(const verbatim::CommandLine& line) {
  return line.tool == ToolKind::ptxas && contains(line.program, "/triton/") &&
         os::variable("_KJIT_TRITON_PROCESS") == concat(::getppid());
}

/// The exit status, or nothing if the real command must run.
std::optional<int> run_command(verbatim::CommandLine line) {
  const ToolKind tool = line.tool;
  if (is_step_of_triton(line)) return std::nullopt;
  try {
    line.folder = os::absolute(".");
    std::optional<verbatim::Call> call = verbatim::command_call(std::move(line));
    if (!call) return std::nullopt;
    const std::vector<std::string> files = call->job.outputs;
    const auto answer = serve(tool, [&](verbatim::Tools& tools) {
      auto command = tools.command(*call);
      return Prepared{std::move(*call), std::move(command)};
    });
    if (!answer) return std::nullopt;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (const std::string* bytes = answer->find(outputs::files.at(i))) restore(files[i], *bytes);
    }
    print(*answer, outputs::standard_output, stdout);
    print(*answer, outputs::standard_error, stderr);
    return answer->status;
  } catch (const Uncacheable& objection) {
    record_uncached(tool, objection.what());
  } catch (const std::exception& fault) {
    report_fault(name_of(tool), fault);
  }
  return std::nullopt;
}

}  // namespace
}  // namespace kjit::run

extern "C" [[gnu::visibility("default")]] void kjit_run_command(const char* tool, const char* path,
                                                                char* const* arguments) {
  using namespace kjit;
  run::stop_intercepting();
  verbatim::CommandLine line{.tool = verbatim::tool_named(tool).value(),
                             .program = path,
                             .environment = os::environment()};
  for (; *arguments != nullptr; ++arguments) line.arguments.emplace_back(*arguments);
  const std::optional<int> status = run::run_command(std::move(line));
  run::end_session();
  if (status) ::_exit(*status);
}
