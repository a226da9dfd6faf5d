#include "frontends/toolchain.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/text.h"
#include "frontends/library_identity.h"
#include "frontends/search_paths.h"
#include "os/environment.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// The version in a name such as `libhiprtc.so.6.3.42134`, as 1000 * major + 10 * minor.
int version_in(const std::string& library) {
  const std::string name = os::file_name(os::real_path(library));
  const auto numbers = split(std::string_view(name).substr(name.rfind(".so") + 1), '.');
  const auto at = [&](std::size_t i) {
    return i < numbers.size() ? to_number<short>(numbers[i]).value_or(0) : 0;
  };
  return 1000 * at(1) + 10 * at(2);
}

/// The files of one folder whose names start with `lib`.
class Libraries {
 public:
  explicit Libraries(const std::string& dir) : paths_(os::entries_starting(dir, "lib")) {}

  /// Those named `stem`, newest first.
  std::vector<std::string> all(std::string_view stem) const {
    const std::string prefix = concat('/', stem, ".so");
    std::vector<std::string> found;
    for (const std::string& path : paths_) {
      if (std::string_view(path).substr(path.rfind('/')).starts_with(prefix) &&
          os::stamp_of(path.c_str())) {
        found.push_back(path);
      }
    }
    std::ranges::stable_sort(found, std::greater{}, version_in);
    return found;
  }

  /// The newest of this major version, or of any if it is 0. Empty if there is none.
  std::string one(std::string_view stem, int major = 0) const {
    for (std::string& path : all(stem)) {
      if (major == 0 || version_in(path) / 1000 == major) return std::move(path);
    }
    return "";
  }

 private:
  std::vector<std::string> paths_;
};

void add_if_present(std::vector<std::string>& dirs, const std::string& dir) {
  if (os::is_dir(dir)) dirs.push_back(os::real_path(dir));
}

Setup nvrtc_setup(const std::string& library) {
  const std::string prefix = os::parent_dir(os::parent_dir(library));
  const Libraries beside(os::parent_dir(library));
  const int major = version_in(library) / 1000;
  const bool is_alternative = contains(os::file_name(library), ".alt.");
  const std::string builtins =
      beside.one(is_alternative ? "libnvrtc-builtins.alt" : "libnvrtc-builtins", major);

  Setup setup{.compiler = Compiler::nvrtc, .library = library};
  setup.version = version_in(builtins.empty() ? library : builtins);
  if (!builtins.empty()) setup.companions.push_back(builtins);
  setup.linker = beside.one("libnvJitLink", major);
  if (setup.linker.empty()) {
    setup.linker = Libraries(prefix + "/../nvjitlink/lib").one("libnvJitLink", major);
  }
  // A toolkit or CUDA 13's wheels; CUDA 12's wheels; a distribution's packages.
  for (const char* dir : {"/include/cccl", "/include", "/../cuda_cccl/include",
                          "/../cuda_runtime/include", "/../cuda_nvcc/include"}) {
    add_if_present(setup.include_dirs, prefix + dir);
  }
  if (prefix == "/usr/lib") setup.include_dirs = {"/usr/include"};
  return setup;
}

bool has_header(const Setup& setup, std::string_view name) {
  return std::ranges::any_of(setup.include_dirs, [&](const std::string& dir) {
    return os::stamp_of(concat(dir, '/', name).c_str()).has_value();
  });
}

// pip has the headers in three wheels of their own: the runtime's, CCCL's, and one with `crt/`.
// PyTorch installs only the first. Most kernels need no more than the first two.
bool has_main_headers(const Setup& nvrtc) {
  return has_header(nvrtc, "cuda_fp16.h") && has_header(nvrtc, "cub/cub.cuh");
}
bool has_all_headers(const Setup& nvrtc) {
  return has_main_headers(nvrtc) && has_header(nvrtc, "crt/mma.h");
}

Setup hiprtc_setup(const std::string& library) {
  const Libraries beside(os::parent_dir(library));
  Setup setup{.compiler = Compiler::hiprtc, .version = version_in(library), .library = library};
  for (std::string path :
       {beside.one("libamd_comgr"), beside.one("libhiprtc-builtins", setup.version / 1000)}) {
    if (!path.empty()) setup.companions.push_back(std::move(path));
  }
  const std::string prefix = os::parent_dir(os::parent_dir(library));
  add_if_present(setup.include_dirs, prefix == "/usr/lib" ? "/usr/include" : prefix + "/include");
  return setup;
}

std::string display_name(const Setup& setup) {
  if (setup.compiler == Compiler::nvjitlink) return concat("nvJitLink ", setup.version / 1000);
  return concat(setup.compiler == Compiler::nvrtc ? "NVRTC " : "hipRTC ", setup.version / 1000, '.',
                setup.version % 1000 / 10);
}

Toolchain identify(Backend backend, const std::string& library, const HashFile& hash_file) {
  Hasher identity("toolchain");
  identity.add("revision", revision);
  if (backend == Backend::opencl) {
    add_needed_builds(identity, library, hash_file);
    return {{.compiler = Compiler::spirv, .library = library},
            needed_clang(library),
            identity.finish()};
  }
  Setup setup = backend == Backend::cuda ? nvrtc_setup(library) : hiprtc_setup(library);
  add_build(identity, library, hash_file);
  for (const std::string& companion : setup.companions) add_build(identity, companion, hash_file);
  if (!setup.linker.empty()) add_build(identity, setup.linker, hash_file);
  std::string name = display_name(setup);
  return {std::move(setup), std::move(name), identity.finish()};
}

std::vector<std::optional<os::Stamp>> stamps_of(const Setup& setup) {
  std::vector stamps{os::stamp_of(setup.library.c_str()), os::stamp_of(setup.linker.c_str())};
  for (const std::string& companion : setup.companions) {
    stamps.push_back(os::stamp_of(companion.c_str()));
  }
  return stamps;
}

/// The compilers in a folder.
std::vector<std::string> compilers_in(Backend backend, const std::string& dir) {
  if (backend == Backend::opencl) return {dir + "/kjit-worker-spirv"};
  const Libraries libraries(dir);
  if (backend == Backend::cuda) return libraries.all("libnvrtc");
  // Before HIP 5.3, hipRTC was part of the runtime.
  std::vector<std::string> found = libraries.all("libhiprtc");
  return found.empty() ? libraries.all("libamdhip64") : found;
}

/// Whether an OpenCL driver's variable can change what it builds.
bool shapes_device_binary(std::string_view variable) {
  const auto has = [&](std::string_view prefix) { return variable.starts_with(prefix); };
  if (std::ranges::any_of(std::array{"POCL_CACHE_DIR=", "POCL_KERNEL_CACHE=", "POCL_DEBUG="},
                          has)) {
    return false;
  }
  return std::ranges::any_of(
      std::array{"POCL_", "AMD_OCL_", "IGC_", "CL_CONFIG_", "RUSTICL_", "OverrideDefault"}, has);
}

}  // namespace

bool Toolchain::was_replaced() const { return stamps != stamps_of(setup); }

ToolchainSearch::ToolchainSearch(Backend backend, const std::string& setting, HashFile hash_file)
    : backend_(backend), hash_file_(std::move(hash_file)) {
  const char* const variable = backend == Backend::cuda ? "KJIT_NVRTC" : "KJIT_HIPRTC";
  if (backend == Backend::opencl) {
    for (std::string& dir : worker_dirs()) paths_.push_back({"kjit's workers", std::move(dir)});
  } else if (setting.empty()) {
    paths_ = usual_search_paths(backend);
  } else if (lower(setting) == "none") {
    paths_.push_back({concat(variable, " is none"), ""});
  } else {
    const std::string path = os::absolute(setting);
    paths_.push_back({variable, path});
    if (os::is_dir(path + "/lib")) paths_.push_back({variable, path + "/lib"});
    is_named_ = true;
  }
}

const Toolchain* ToolchainSearch::at(std::size_t rank) {
  while (rank >= found_.size() && next_path_ < paths_.size()) {
    look_in(paths_[next_path_++].path);
  }
  if (rank >= found_.size()) admit_incomplete();
  return rank < found_.size() ? &found_[rank] : nullptr;
}

void ToolchainSearch::look_in(const std::string& path) {
  for (const std::string& name :
       os::is_dir(path) ? compilers_in(backend_, path) : std::vector{path}) {
    const std::string library = os::real_path(name);
    const auto is_same = [&](const Toolchain& known) { return known.setup.library == library; };
    if (library.empty() || std::ranges::any_of(found_, is_same) ||
        std::ranges::any_of(incomplete_, is_same)) {
      continue;
    }
    Toolchain toolchain = identify(backend_, library, hash_file_);
    toolchain.stamps = stamps_of(toolchain.setup);
    if (backend_ == Backend::cuda && !is_named_) {
      if (!has_all_headers(toolchain.setup)) borrow_headers(toolchain.setup);
      if (!has_main_headers(toolchain.setup)) {
        incomplete_.push_back(std::move(toolchain));
        continue;
      }
      // Distributions still ship CUDA 11, whose headers don't make up for its age.
      if (toolchain.setup.version < 12000) admit_incomplete();
    }
    found_.push_back(std::move(toolchain));
  }
}

/// Another installation of the same version has the very headers that this one lacks.
void ToolchainSearch::borrow_headers(Setup& nvrtc) const {
  for (const SearchPath& where : paths_) {
    for (const std::string& library : compilers_in(Backend::cuda, where.path)) {
      const Setup other = nvrtc_setup(os::real_path(library));
      if (other.version != nvrtc.version || !has_all_headers(other)) continue;
      std::ranges::copy(other.include_dirs, std::back_inserter(nvrtc.include_dirs));
      return;
    }
  }
}

void ToolchainSearch::admit_incomplete() {
  std::ranges::move(incomplete_, std::back_inserter(found_));
  incomplete_.clear();
}

std::vector<std::string> ToolchainSearch::searched() const {
  std::vector<std::string> described;
  described.reserve(paths_.size());
  for (const SearchPath& where : paths_) {
    described.push_back(where.path.empty() ? concat("nowhere (", where.reason, ')')
                                           : concat(where.path, " (", where.reason, ')'));
  }
  return described;
}

std::string ToolchainSearch::remedy() const {
  if (backend_ != Backend::opencl && paths_.at(0).reason.starts_with("KJIT_")) {
    return concat("unset ", backend_ == Backend::cuda ? "KJIT_NVRTC" : "KJIT_HIPRTC",
                  " to search the usual places, or set it to a working library");
  }
  switch (backend_) {
    case Backend::cuda:
      return "install the CUDA toolkit or run `pip install nvidia-cuda-nvrtc`, or set KJIT_NVRTC "
             "to the library";
    case Backend::hip:
      return "install ROCm or run `apt install libamdhip64-dev rocm-device-libs`, or set "
             "KJIT_HIPRTC to the library";
    case Backend::opencl: break;
  }
  return "install kjit's wheel as kjit[spirv], or build kjit with clang and the SPIR-V translator, "
         "which scripts/install-deps installs";
}

Toolchain verbatim_toolchain(Compiler compiler, const std::string& library,
                             std::vector<std::string> variables, const HashFile& hash_file) {
  Setup setup{.compiler = compiler, .version = version_in(library), .library = library};
  if (compiler == Compiler::nvrtc) setup = nvrtc_setup(library);
  if (compiler == Compiler::hiprtc) setup = hiprtc_setup(library);
  setup.is_verbatim = true;
  setup.linker.clear();
  setup.include_dirs.clear();

  Hasher identity("verbatim toolchain");
  identity.add("revision", revision).add("variables", encode(variables));
  add_build(identity, library, hash_file);
  for (const std::string& companion : setup.companions) add_build(identity, companion, hash_file);
  Toolchain toolchain(setup, display_name(setup), identity.finish());
  toolchain.stamps = stamps_of(setup);
  toolchain.environment = std::move(variables);
  return toolchain;
}

Toolchain opencl_toolchain(const std::string& build_name, const std::string& driver_library,
                           const HashFile& hash_file) {
  Hasher identity("opencl driver");
  identity.add("revision", revision).add("device", build_name);
  if (!driver_library.empty()) add_build(identity, driver_library, hash_file);
  std::vector<std::string> variables = os::environment();
  std::ranges::sort(variables);
  for (const std::string& variable : variables) {
    if (shapes_device_binary(variable)) identity.add("variable", variable);
  }
  Toolchain driver({.compiler = Compiler::opencl_driver, .library = build_name}, build_name,
                   identity.finish());
  driver.environment = std::move(variables);
  return driver;
}

}  // namespace kjit::frontends
