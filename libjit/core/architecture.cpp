#include "core/architecture.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/access.h"

namespace kjit {
namespace {

constexpr int oldest_cuda_architecture = 20;

/// The GPUs of Jetson and DRIVE boards. Their numbers fall among the cards', but each is a family
/// of its own: NVIDIA promises no binary compatibility between them, nor between them and the
/// cards.
bool is_tegra(int number) {
  return std::ranges::count(std::array{32, 53, 62, 72, 87, 101, 110}, number) != 0;
}

bool can_run_cuda(int device, CudaArchitecture code) {
  if (code.is_ptx && code.variant == 0) return device >= code.number;
  if (code.variant == 'a' || is_tegra(device) || is_tegra(code.number)) {
    return device == code.number;
  }
  return device >= code.number && device / 10 == code.number / 10;
}

/// A feature that the code leaves out matches either setting.
bool can_run_amd(std::string_view device, std::string_view code) {
  const auto has = split(device, ':');
  return std::ranges::all_of(split(code, ':'), [&](std::string_view part) {
    return std::ranges::find(has, part) != has.end();
  });
}

}  // namespace

std::optional<CudaArchitecture> CudaArchitecture::parse(std::string_view name) {
  CudaArchitecture result;
  result.is_ptx = name.starts_with("compute_");
  if (!result.is_ptx && !name.starts_with("sm_")) return std::nullopt;
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with('a') || name.ends_with('f')) {
    result.variant = name.back();
    name.remove_suffix(1);
  }
  result.number = to_number<int>(name).value_or(0);
  if (result.number < 10 || result.number > 9999) return std::nullopt;
  return result;
}

std::string CudaArchitecture::str() const {
  return concat(is_ptx ? "compute_" : "sm_", number, std::string(variant != 0 ? 1 : 0, variant));
}

Target device_build_target() { return Access::make<Target>(Backend::opencl, "opencl"); }
Target any_target() { return Access::make<Target>(Backend::opencl, "any"); }

Target stored_target(const std::string& name) {
  if (name == any_target().str()) return any_target();
  return name == device_build_target().str() ? device_build_target() : Target::parse(name);
}

std::string_view amd_processor(std::string_view target) {
  return target.substr(0, target.find(':'));
}

bool can_run(const Target& device, const Target& code) {
  if (device.backend() != code.backend()) return false;
  switch (device.backend()) {
    case Backend::cuda:
      return can_run_cuda(CudaArchitecture::parse(device.str()).value().number,
                          CudaArchitecture::parse(code.str()).value());
    case Backend::hip: return can_run_amd(device.str(), code.str());
    case Backend::opencl: break;
  }
  return true;
}

std::vector<Target> runnable_targets(const Target& device) {
  std::vector<Target> targets;
  const auto consider = [&](std::string_view name) {
    Target target = Target::parse(name);
    if (can_run(device, target) && std::ranges::find(targets, target) == targets.end()) {
      targets.push_back(std::move(target));
    }
  };
  consider(device.str());
  if (const auto own = CudaArchitecture::parse(device.str())) {
    for (const bool is_ptx : {false, true}) {
      for (int number = own->number; number >= oldest_cuda_architecture; --number) {
        consider(CudaArchitecture{number, 0, is_ptx}.str());
        if (number >= 90) consider(CudaArchitecture{number, 'a', is_ptx}.str());
        if (number >= 100) consider(CudaArchitecture{number, 'f', is_ptx}.str());
      }
    }
  } else {
    const auto parts = split(device.str(), ':');
    for (std::size_t i = 1; i < parts.size(); ++i) consider(concat(parts[0], ':', parts[i]));
    consider(parts[0]);
  }
  return targets;
}

}  // namespace kjit
