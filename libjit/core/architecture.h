// GPU architectures, and which code runs on which device.
#pragma once

#include <kjit/target.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit {

/// The parts of `sm_90a` or `compute_90`.
struct CudaArchitecture {
  int number = 0;
  char variant = 0;  ///< `a`, `f` or none.
  bool is_ptx = false;

  static std::optional<CudaArchitecture> parse(std::string_view name);
  std::string str() const;
};

/// What OpenCL's device binaries are stored under. Their toolchain tells the devices apart.
Target device_build_target();
/// What generated sources are stored under.
Target any_target();
/// The target of a stored entry, which may be one of those two. Throws InvalidArgument.
Target stored_target(const std::string& name);

/// The `gfx90a` of `gfx90a:xnack-`.
std::string_view amd_processor(std::string_view target);

/// Whether a device of this architecture runs code built for `code`.
bool can_run(const Target& device, const Target& code);

/// Every target that the device runs, best first.
std::vector<Target> runnable_targets(const Target& device);

}  // namespace kjit
