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

  /// Obtains the best binary for the device, and loads it. One that the driver refuses is built
  /// again, once.
  Module obtain(const Template& source, const Specialization& specialization, const Device& device);
  Module load(const Binary& binary, const Device& device);

 private:
  /// Kernels that share code share its program. One with variables is kept for good, so that
  /// eviction from memory never resets them.
  struct Loaded {
    std::mutex mutex;
    std::weak_ptr<drivers::Program> program;
    std::shared_ptr<drivers::Program> kept;
  };

  Binary binary_for(const Template& source, const Specialization& specialization,
                    const drivers::Context& context, std::optional<Digest> refused);
  std::shared_ptr<Loaded> place_for(const Binary& binary, const drivers::Context& context);
  std::shared_ptr<drivers::Program> program_for(const Binary& binary, drivers::Context& context,
                                                Loaded& place);

  Pipeline& pipeline_;
  std::mutex mutex_;
  std::map<Digest, std::shared_ptr<Loaded>> loaded_;
  std::size_t next_sweep_ = 64;
};

}  // namespace kjit::engine
