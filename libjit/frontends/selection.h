// Chooses a compiler and a target that a device and its driver can use.
#pragma once

#include <kjit/target.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kjit::frontends {

/// What a compiler says that it can do.
struct Capabilities {
  std::string name;
  int version = 0;                         ///< 1000 * major + 10 * minor.
  std::vector<std::string> architectures;  ///< `sm_90`, `gfx90a`, `spirv64`.

  bool supports(const Target& target) const;
};

/// The oldest CUDA driver that loads this compiler's cubins, or its PTX.
constexpr int min_cuda_driver(int compiler_version, bool is_ptx) {
  // Cubins load on any driver of the same major version, from CUDA 11 on.
  return is_ptx || compiler_version < 11000 ? compiler_version : compiler_version / 1000 * 1000;
}

struct Choice {
  std::size_t compiler;
  Target target;
};

/// The best target that the device can load and one of `compilers` can build: its own
/// architecture, then an older one's cubin, then PTX. Ties go to the earlier compiler.
std::optional<Choice> choose_for_device(std::span<const Capabilities> compilers,
                                        const Target& device, int driver_version);

/// Why `choose_for_device` found nothing, and the remedy.
std::string explain_no_choice(std::span<const Capabilities> compilers, const Target& device,
                              int driver_version);

}  // namespace kjit::frontends
