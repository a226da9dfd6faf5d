#include "frontends/worker/tracer.h"

#include <fcntl.h>

#include <algorithm>

#include "base/text.h"
#include "interposer/tracer.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folders.h"
#include "os/shared_library.h"

namespace kjit::frontends {
namespace {

/// Throws Error if the loader would refuse it, which every program of the command would print.
std::string loadable_tracer() {
  return os::SharedLibrary(os::parent_dir(os::executable_path()) + "/libkjit-tracer.so").name();
}

}  // namespace

Tracer::Tracer(const std::string& scratch_dir)
    : scratch_dir_(scratch_dir),
      temporary_dir_(scratch_dir + "/tmp"),
      library_(::open(loadable_tracer().c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!library_) throw os::SystemError("can't open libkjit-tracer.so");
}

Tracer::Run Tracer::run(const std::vector<std::string>& command,
                        const std::vector<std::string>& environment) const {
  os::remove_tree(temporary_dir_);
  os::make_dirs(temporary_dir_);
  os::overwrite_file(log_path(), "");
  // The loader splits this variable at spaces, which the library's own path may have.
  std::vector variables{concat("LD_PRELOAD=", os::real_path("/proc/self"), "/fd/", library_.get(),
                               ' ', os::variable_in(environment, "LD_PRELOAD")),
                        "TMPDIR=" + temporary_dir_, concat(KJIT_TRACER_LOG, '=', log_path())};
  std::ranges::copy_if(environment, std::back_inserter(variables), [](const auto& variable) {
    return !variable.starts_with("LD_PRELOAD=") && !variable.starts_with("TMPDIR=");
  });
  const auto start = std::chrono::system_clock::now().time_since_epoch();
  return {os::run_program(command, variables), start};
}

FileTrace Tracer::trace() const {
  return {os::read_file(log_path()).value_or(""), os::absolute("."), scratch_dir_};
}

}  // namespace kjit::frontends
