#include "frontends/search_paths.h"

#include <algorithm>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "os/shared_library.h"

namespace kjit::frontends {
namespace {

#ifdef __aarch64__
constexpr const char* multiarch_dir = "/usr/lib/aarch64-linux-gnu";
#else
constexpr const char* multiarch_dir = "/usr/lib/x86_64-linux-gnu";
#endif

class SearchPaths {
 public:
  void add(std::string reason, std::string path) {
    if (std::ranges::find(list, path, &ToolchainSearch::SearchPath::path) != list.end()) return;
    list.push_back({std::move(reason), std::move(path)});
  }
  void add_prefix(const std::string& reason, const std::string& prefix) {
    if (prefix.empty()) return;
    add(reason, prefix + (os::is_dir(prefix + "/lib64") ? "/lib64" : "/lib"));
  }
  void add_variable(const char* name) { add_prefix(name, os::expand_home(os::variable(name))); }

  std::vector<ToolchainSearch::SearchPath> list;
};

std::vector<std::string> python_package_dirs() {
  std::vector<std::string> dirs = os::nearby_python_packages();
  for (const std::string& prefix :
       {os::variable("VIRTUAL_ENV"), os::variable("CONDA_PREFIX"), os::variable("HOME") + "/.local",
        os::parent_dir(os::parent_dir(os::executable_path())), std::string("/usr/local")}) {
    if (prefix.empty()) continue;
    for (const std::string& python : os::entries_starting(prefix + "/lib", "python3")) {
      dirs.push_back(python + "/site-packages");
      dirs.push_back(python + "/dist-packages");
    }
  }
  return dirs;
}

void add_wheels(SearchPaths& paths, Backend backend) {
  for (const std::string& packages : python_package_dirs()) {
    if (!os::is_dir(packages)) continue;
    if (backend == Backend::hip) {
      paths.add("pip", packages + "/_rocm_sdk_core/lib");
      continue;
    }
    // nvidia/cu13 from CUDA 13 on, and nvidia/cuda_nvrtc before it.
    for (const std::string& wheel : os::entries_starting(packages + "/nvidia", "cu1")) {
      paths.add("pip", wheel + "/lib");
    }
    paths.add("pip", packages + "/nvidia/cuda_nvrtc/lib");
  }
}

void add_toolkits(SearchPaths& paths, const std::string& parent, const std::string& name) {
  paths.add_prefix("system", concat(parent, '/', name));
  std::vector<std::string> versioned = os::entries_starting(parent, name + "-");
  std::ranges::reverse(versioned);
  for (const std::string& prefix : versioned) paths.add_prefix("system", prefix);
}

}  // namespace

std::vector<std::string> loader_dirs() {
  std::vector<std::string> dirs = os::path_list(os::variable("LD_LIBRARY_PATH"));
  dirs.insert(dirs.end(), {"/usr/local/lib", multiarch_dir, "/usr/lib64", "/usr/lib"});
  return dirs;
}

std::vector<ToolchainSearch::SearchPath> usual_search_paths(Backend backend) {
  SearchPaths paths;
  for (const std::string& library : os::loaded_libraries()) {
    if (os::file_name(library).starts_with(backend == Backend::cuda ? "libnvrtc.so"
                                                                    : "libhiprtc.so")) {
      paths.add("loaded by this program", library);
    }
  }
  add_wheels(paths, backend);
  paths.add_variable("CONDA_PREFIX");
  if (backend == Backend::cuda) {
    paths.add_variable("CUDA_HOME");
    paths.add_variable("CUDA_PATH");
    add_toolkits(paths, "/usr/local", "cuda");
    add_toolkits(paths, "/opt", "cuda");
  } else {
    paths.add_variable("ROCM_PATH");
    paths.add_variable("HIP_PATH");
    add_toolkits(paths, "/opt", "rocm");
  }
  for (const std::string& dir : loader_dirs()) paths.add("system", dir);
  return paths.list;
}

}  // namespace kjit::frontends
