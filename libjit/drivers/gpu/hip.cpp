#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "drivers/gpu/api.h"
#include "os/environment.h"
#include "os/files.h"

namespace kjit::drivers {
namespace {

using namespace gpu;

/// The library is also hipRTC's, and so is on machines with no AMD GPU. Its kernel driver is not.
/// Under WSL, that is the second of these.
bool has_kernel_driver() {
  return ::access("/dev/kfd", F_OK) == 0 || ::access("/dev/dxg", F_OK) == 0;
}

class HipApi final : public Api {
 public:
  explicit HipApi(const os::SharedLibrary& library) : Api(library, Backend::hip), hip_(library) {}

  std::uintptr_t bind(int device) const override { return static_cast<std::uintptr_t>(device); }

  std::optional<std::uintptr_t> enter(std::uintptr_t device) const override {
    int current = 0;
    check(hip_.current(&current), "hipGetDevice");
    if (std::cmp_equal(current, device)) return std::nullopt;
    check(hip_.set_current(static_cast<int>(device)), "hipSetDevice");
    return current;
  }

  void leave(std::uintptr_t previous) const noexcept override {
    hip_.set_current(static_cast<int>(previous));
  }

  NativeContext native(std::uintptr_t) const override { return {}; }

  void allow_shared(void*, std::size_t) const override {}  // All of it is there for the asking.

  void start(void* function, const LaunchConfig& config, void* stream,
             void** values) const override {
    const Dim3& grid = config.grid;
    const Dim3& block = config.block;
    if (std::max({grid.x * block.x, grid.y * block.y, grid.z * block.z}) > UINT32_MAX) {
      throw InvalidArgument(
          "launch: on AMD GPUs, grid times block must stay below 2^32 in each dimension");
    }
    start_plain(function, config, stream, values);
  }

 private:
  int device_of(std::uintptr_t binding) const override { return static_cast<int>(binding); }
  std::string error_name(int status) const override { return hip_.error_name(status); }
  // From ROCm 7 on, a failure stays until it is read, and a host reads it after its next launch.
  void forget_failure() const noexcept override { hip_.take_last_error(); }
  bool expects_no_gpu() const override { return !has_kernel_driver(); }
  const vendor::DeviceAttributes& attributes() const override { return vendor::hip_attributes; }

  /// Only `hipDeviceProp_t` has the architecture, and its layout differs between releases. In all
  /// of them it starts with the name, and holds the architecture as text somewhere after that.
  void complete(DeviceInfo& info, int device, int version) const override {
    constexpr std::size_t name_size = 256;
    alignas(16) std::array<char, 8192> properties{};
    check(hip_.properties(properties.data(), device), "hipGetDeviceProperties");
    const std::string_view bytes(properties.data(), properties.size() - 1);
    for (auto at = bytes.find("gfx", name_size); at != bytes.npos; at = bytes.find("gfx", at + 1)) {
      try {
        info.architecture = Target::parse(&properties[at]).str();
        info.driver = concat("HIP ", version / 10'000'000, '.', version / 100'000 % 100);
        return;
      } catch (const InvalidArgument&) {
        continue;
      }
    }
    throw DeviceError("HIP doesn't name an AMD architecture for it");
  }

  vendor::Hip hip_;
};

/// The host's own runtime comes first: two in one process don't share memory or streams.
std::vector<std::string> runtime_candidates() {
  std::vector<std::string> names = os::loaded_libraries();
  std::erase_if(names, [](const std::string& path) {
    return !os::file_name(path).starts_with("libamdhip64.so");
  });
  std::vector<std::string> dirs;
  if (const std::string rocm = os::variable("ROCM_PATH"); !rocm.empty())
    dirs.push_back(rocm + "/lib/");
  if (has_kernel_driver()) {
    dirs.insert(dirs.end(), {"", "/opt/rocm/lib/"});
  } else {
    // No GPU can be there, so only a runtime that the user has pointed to is tried. It would load
    // an LLVM, and conda-forge's ends the process if PoCL uses it too.
    for (const std::string& dir : os::path_list(os::variable("LD_LIBRARY_PATH")))
      dirs.push_back(dir + '/');
  }
  for (const std::string& dir : dirs) {
    for (const char* suffix : {"", ".7", ".6", ".5"}) {
      names.push_back(concat(dir, "libamdhip64.so", suffix));
    }
  }
  return names;
}

}  // namespace

std::unique_ptr<Driver> make_hip_driver() {
  std::string fault;
  for (const std::string& name : runtime_candidates()) {
    try {
      return std::make_unique<HipApi>(os::SharedLibrary(name));
    } catch (const Error& error) {
      if (!is_not_found(error, name)) fault = error.what();
    }
  }
  constexpr const char* remedy = "; running on an AMD GPU needs ROCm";
  if (fault.empty()) {
    throw Absent(has_kernel_driver() ? concat("libamdhip64 was not found", remedy)
                                     : "there is no /dev/kfd; an AMD GPU needs its kernel module, "
                                       "and a container needs that device");
  }
  throw DeviceError(fault + remedy);
}

}  // namespace kjit::drivers
