#include "run/variables.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "frontends/toolchain.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folders.h"
#include "os/process.h"
#include "os/program_name.h"
#include "os/shared_library.h"
#include "run/interface/run.h"

namespace kjit::run {
namespace {

constexpr std::string_view interposer_name = "libkjit-interposer.so";

struct CacheSwitch {
  const char* name;
  const char* off;
};

/// These clients' own caches would answer first, and don't notice every edit of a header.
constexpr std::array cache_switches{
    CacheSwitch{"CUPY_CACHE_IN_MEMORY", "1"}, CacheSwitch{"PYCUDA_DISABLE_CACHE", "1"},
    CacheSwitch{"PYOPENCL_NO_CACHE", "1"},
    // tinygrad's, and what its older releases call it.
    CacheSwitch{"CCACHE", "0"}, CacheSwitch{"DISABLE_COMPILER_CACHE", "1"}};

std::string required_file(std::string_view name) {
  std::string path = frontends::worker_file(name);
  if (!path.empty()) return path;
  throw ToolchainError(concat(name, " is not in ", join(frontends::worker_dirs(), " or "),
                              "; set KJIT_WORKER_DIR to its folder"));
}

}  // namespace

std::string other_auditors() {
  std::vector<std::string> auditors = os::path_list(os::variable("LD_AUDIT"));
  std::erase_if(auditors, [](const std::string& path) { return path.ends_with(interposer_name); });
  return join(auditors, ":");
}

std::pair<std::string, std::string> job_variable(const std::vector<std::string>& command) {
  const std::string name = os::own_name_of(command);
  return {os::job_variable, name.empty() ? os::variable(os::job_variable) : name};
}

std::vector<std::pair<std::string, std::string>> variables() {
  const std::string interposer = required_file(interposer_name);
  if (contains(interposer, ":")) {
    throw ToolchainError(concat("the loader can't be given ", in_quotes(interposer),
                                ", because of its colon; install kjit in another folder"));
  }
  // If it is damaged, the loader would complain of it in every process.
  const os::SharedLibrary loadable(interposer);
  const std::string others = other_auditors();
  std::vector<std::pair<std::string, std::string>> all{
      {"LD_AUDIT", others.empty() ? interposer : concat(others, ':', interposer)}};
  // Python imports the `sitecustomize` in there, which adapts Triton and Inductor.
  const std::string adapters = os::parent_dir(interposer) + "/python";
  if (const std::string path = os::variable("PYTHONPATH"); !contains(path, adapters)) {
    all.emplace_back("PYTHONPATH", path.empty() ? adapters : concat(adapters, ':', path));
  }
  for (const auto& [name, off] : cache_switches) {
    if (std::getenv(name) == nullptr) all.emplace_back(name, off);
  }
  return all;
}

void check_interception(Backend backend, const std::string& library, const std::string& target) {
  const Journal journal;
  const os::ScratchDir cache;
  std::vector<std::string> environment{
      "KJIT_CACHE_DIR=" + cache.path(),
      concat(journal.variable().first, '=', journal.variable().second)};
  for (const auto& [name, value] : variables()) environment.push_back(concat(name, '=', value));
  for (const char* name : {"LD_LIBRARY_PATH", "TMPDIR", "KJIT_WORKER_DIR"}) {
    environment.push_back(concat(name, '=', os::variable(name)));
  }
  const std::vector<std::string> command{required_file("kjit-probe"), library,
                                         backend == Backend::cuda ? "nvrtc" : "hiprtc",
                                         "--gpu-architecture=" + target};
  std::string printed;
  for (int i = 0; i < 2; ++i) printed = os::run_program(command, environment).err;
  const Report report = journal.read();
  if (report.compiles == 1 && report.hits == 1) return;
  if (printed.empty())
    printed = "the loader ignores LD_AUDIT, or may not change a library's symbols";
  throw Error(concat("a program's compile was not cached: ", trim(printed)));
}

}  // namespace kjit::run
