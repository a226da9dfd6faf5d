#pragma once

#include <kjit/kernel.h>

#include <map>
#include <memory>
#include <mutex>

#include "drivers/driver.h"
#include "engine/pipeline.h"

namespace kjit::engine {

/// Gets binaries onto devices.
class Loader {
 public:
  explicit Loader(Pipeline& pipeline) : pipeline_(pipeline) {}

  /// Obtains a binary for the target, or else the best one for the device, and loads it. One that
  /// the driver refuses is built again, once.
  Module obtain(const Template& source, const Specialization& specialization, const Device& device,
                const std::optional<Target>& target = std::nullopt);
  Module load(const Binary& binary, const Device& device);

 private:
  /// Kernels that share code share its program. One with variables is kept for good, so that
  /// eviction from memory never resets them.
  struct Loaded {
    std::mutex mutex;
    std::weak_ptr<drivers::Program> program;
    std::shared_ptr<drivers::Program> kept;
  };

  /// With `is_exact`, no other target that the device runs will do.
  Binary binary_for(Request request, bool is_exact, const drivers::Context& context,
                    std::optional<Digest> refused);
  /// One whose code the driver can load, if there is one.
  ToolchainPtr compiler_for(const Target& target, const drivers::Context& context);
  std::shared_ptr<Loaded> place_for(const Binary& binary, const drivers::Context& context);
  std::shared_ptr<drivers::Program> program_for(const Binary& binary, drivers::Context& context,
                                                Loaded& place);

  Pipeline& pipeline_;
  std::mutex mutex_;
  std::map<Digest, std::shared_ptr<Loaded>> loaded_;
  std::size_t next_sweep_ = 64;
};

}  // namespace kjit::engine
