#include "frontends/toolchain.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"

namespace kjit::frontends {

std::vector<std::string> worker_dirs() {
  if (std::string dir = os::variable("KJIT_WORKER_DIR"); !dir.empty()) return {os::absolute(dir)};
  const std::string prefix = os::parent_dir(os::parent_dir(os::own_module_path()));
  // The last is for a program that links kjit statically, and lives anywhere.
  std::vector<std::string> dirs{prefix + "/libexec/kjit", KJIT_BUILT_WORKER_DIR};
  if (dirs[0] == dirs[1]) dirs.pop_back();
  return dirs;
}

std::string worker_program(Compiler compiler) {
  for (const std::string& dir : worker_dirs()) {
    std::string path = dir + (compiler == Compiler::spirv ? "/kjit-worker-spirv" : "/kjit-worker");
    if (os::stamp_of(path.c_str())) return path;
  }
  return "";
}

}  // namespace kjit::frontends
