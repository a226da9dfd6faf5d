// Gets kernels onto devices: it chooses a target, gets the binary, and has the driver load it.
#pragma once

#include <kjit/kernel.h>

#include <map>
#include <memory>
#include <mutex>

#include "engine/target_chooser.h"

namespace kjit::engine {

/// Where the memory tier keeps a loaded kernel.
inline Digest kernel_key(const Template& source, const Specialization& specialization,
                         const Device& device, const Target* target = nullptr) {
  const Digest on = Access::data(device)->digest();
  const Digest built_for = target != nullptr ? Access::digest(*target) : Digest{};
  return memory_key(source, specialization, {on.high ^ built_for.high, on.low ^ built_for.low});
}

/// Safe to share between threads. A stored binary that the driver refuses is built again, once.
class Loader {
 public:
  Loader(const Log& log, cache::MemoryTier& memory, actions::ActionCache& cache,
         producers::Compilers& compilers, producers::TemplateCompiler& templates)
      : log_(log),
        memory_(memory),
        cache_(cache),
        compilers_(compilers),
        templates_(templates),
        targets_(cache, compilers, templates) {}

  /// Without a target, these two take the best one for the device.
  Kernel kernel(const Template& source, const Specialization& specialization, const Device& device,
                const std::optional<Target>& target = std::nullopt,
                const actions::RequestContext& asker = {});
  Module module(const Template& source, const Specialization& specialization, const Device& device,
                const std::optional<Target>& target = std::nullopt,
                const actions::RequestContext& asker = {});
  Module load(const Binary& binary, const Device& device,
              const actions::RequestContext& asker = {});

 private:
  /// Kernels that share code share its module. One with variables is kept for good, so that
  /// eviction from memory never resets them.
  struct SharedModule {
    std::mutex mutex;
    std::weak_ptr<drivers::ModuleImpl> loaded;
    std::shared_ptr<drivers::ModuleImpl> kept;
  };

  std::shared_ptr<SharedModule> shared_module(const Binary& binary,
                                              const drivers::Context& context);
  std::shared_ptr<drivers::ModuleImpl> load_once(const Binary& binary, drivers::Context& context,
                                                 const actions::RequestContext& asker);
  void build_early(const Binary& binary, const Device& device,
                   const actions::RequestContext& asker);

  const Log& log_;
  cache::MemoryTier& memory_;
  actions::ActionCache& cache_;
  producers::Compilers& compilers_;
  producers::TemplateCompiler& templates_;
  TargetChooser targets_;
  std::mutex mutex_;
  std::map<Digest, std::shared_ptr<SharedModule>> modules_;
  std::size_t next_sweep_ = 64;
};

}  // namespace kjit::engine
