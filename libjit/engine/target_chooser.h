// Chooses the target, and the compiler, that a template is built with for a device.
#pragma once

#include <memory>
#include <optional>

#include "drivers/driver.h"
#include "producers/template_compile.h"

namespace kjit::engine {

class TargetChooser {
 public:
  TargetChooser(actions::ActionCache& cache, producers::Compilers& compilers,
                producers::TemplateCompiler& templates)
      : cache_(cache), compilers_(compilers), templates_(templates) {}

  /// The action for `target`, or else for the best target that the device runs. What is cached
  /// bears on the choice, so the action may have its result already. It will not be served the code
  /// that `refused` is the hash of. Throws ToolchainError or InvalidArgument.
  std::unique_ptr<producers::TemplateCompile> choose(const Template& source,
                                                     const Specialization& specialization,
                                                     const drivers::Context& device,
                                                     const std::optional<Target>& target,
                                                     std::optional<Digest> refused,
                                                     const actions::RequestContext& context);

 private:
  producers::ToolchainPtr loadable_compiler(const Target& target, int driver_version);

  actions::ActionCache& cache_;
  producers::Compilers& compilers_;
  producers::TemplateCompiler& templates_;
};

/// Throws InvalidArgument unless the device runs code for this target.
void check_runs(const drivers::Context& device, const Target& target);

}  // namespace kjit::engine
