#include <algorithm>

#include "base/text.h"
#include "frontends/toolchain.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"

/// CMake defines this in a program that links the static library, and so may live anywhere.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char* kjit_linked_worker_dir();

namespace kjit::frontends {
namespace {

/// A path from a real file's folder, with its leading `..` steps taken.
std::string beside(const std::string& file, std::string_view relative) {
  std::string dir = os::parent_dir(file);
  for (; relative.starts_with("../"); relative.remove_prefix(3)) dir = os::parent_dir(dir);
  return concat(dir == "/" ? "" : dir, '/', relative);
}

}  // namespace

std::vector<std::string> worker_dirs() {
  if (std::string dir = os::variable("KJIT_WORKER_DIR"); !dir.empty()) return {os::absolute(dir)};
  std::vector<std::string> dirs;
  const auto add = [&](std::string dir) {
    if (std::ranges::count(dirs, dir) == 0) dirs.push_back(std::move(dir));
  };
  const std::string own = os::own_module_path();
  for (const char* path : {"../libexec/kjit", KJIT_WORKERS_FROM_LIB, KJIT_WORKERS_FROM_BIN}) {
    add(beside(own, path));
  }
  if (kjit_linked_worker_dir != nullptr) add(kjit_linked_worker_dir());
  if (std::ranges::any_of(dirs, os::is_dir)) return dirs;

  for (const std::string& dir : os::path_list(os::variable("PATH"))) {
    const std::string kcache = dir.starts_with('/') ? os::real_path(dir + "/kcache") : "";
    if (!kcache.empty()) add(beside(kcache, KJIT_WORKERS_FROM_BIN));
  }
  return dirs;
}

std::string worker_file(std::string_view name) {
  for (const std::string& dir : worker_dirs()) {
    std::string path = concat(dir, '/', name);
    if (os::stamp_of(path.c_str())) return path;
  }
  return "";
}

std::string worker_program(Compiler compiler) {
  return worker_file(compiler == Compiler::spirv ? "kjit-worker-spirv" : "kjit-worker");
}

}  // namespace kjit::frontends
