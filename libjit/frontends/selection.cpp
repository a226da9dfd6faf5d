#include "frontends/selection.h"

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "core/architecture.h"

namespace kjit::frontends {

bool Capabilities::supports(const Target& target) const {
  const auto cuda = CudaArchitecture::parse(target.str());
  const std::string base =
      cuda ? CudaArchitecture{cuda->number}.str() : std::string(amd_processor(target.str()));
  return std::ranges::find(architectures, base) != architectures.end();
}

std::optional<Choice> choose_for_device(std::span<const Capabilities> compilers,
                                        const Target& device, int driver_version) {
  for (const Target& target : runnable_targets(device)) {
    const auto cuda = CudaArchitecture::parse(target.str());
    if (cuda && cuda->variant != 0) continue;
    for (std::size_t i = 0; i < compilers.size(); ++i) {
      if (compilers[i].supports(target) &&
          (!cuda || min_cuda_driver(compilers[i].version, cuda->is_ptx) <= driver_version)) {
        return Choice{i, target};
      }
    }
  }
  return std::nullopt;
}

std::string explain_no_choice(std::span<const Capabilities> compilers, const Target& device,
                              int driver_version) {
  std::string text = concat("no compiler can build for this ", device.str(), " device:");
  for (const Capabilities& compiler : compilers) {
    if (choose_for_device({&compiler, 1}, device, INT_MAX)) {
      const std::string driver = concat(driver_version / 1000, '.', driver_version % 1000 / 10);
      text += concat("\n  ", compiler.name, " is newer than the driver, which supports CUDA ",
                     driver, ": update the driver, or install NVRTC ", driver);
    } else {
      text += concat("\n  ", compiler.name, " builds only for ", join(compiler.architectures),
                     ": install a version that covers ", device.str());
    }
  }
  return text;
}

}  // namespace kjit::frontends
