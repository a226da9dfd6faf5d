#include "engine/target_chooser.h"

#include "core/architecture.h"
#include "frontends/compiler_driver.h"

namespace kjit::engine {

using producers::TemplateCompile;
using producers::ToolchainPtr;

void check_runs(const drivers::Context& device, const Target& target) {
  if (can_run(device.target(), target)) return;
  throw InvalidArgument(concat("a binary for ", target.str(), " can't run on ", device.info().id,
                               ", which is ", device.target().str()));
}

std::unique_ptr<TemplateCompile> TargetChooser::choose(const Template& source,
                                                       const Specialization& specialization,
                                                       const drivers::Context& device,
                                                       const std::optional<Target>& target,
                                                       std::optional<Digest> refused,
                                                       const actions::RequestContext& context) {
  if (target) check_runs(device, *target);
  const Target& wanted = target ? *target : device.target();
  const auto action_for = [&](const Target& candidate, ToolchainPtr toolchain) {
    auto action =
        std::make_unique<TemplateCompile>(templates_, Request{source, specialization, candidate});
    action->use(std::move(toolchain));
    action->set_driver_version(device.driver_version());
    action->refused = refused;
    return action;
  };

  // Look first, since choosing a compiler may start one.
  const ToolchainPtr likely = compilers_.likely(source, wanted);
  auto action = action_for(wanted, likely);
  if (cache_.find(*action, context)) return action;
  if (!target && cache_.tiers().may_use_other_tool(*action)) {
    for (const Target& second_best : runnable_targets(wanted)) {
      auto fallback = action_for(second_best, likely);
      fallback->is_fallback = true;
      if (cache_.find(*fallback, context)) return fallback;
    }
  }
  if (!compilers_.may_compile() || context.is_local_only) return action;
  if (frontends::requested_driver(source.options().options, wanted.backend())) {
    return action_for(wanted, compilers_.choose(source, wanted));
  }

  auto [toolchain, best] =
      target ? std::pair(loadable_compiler(wanted, device.driver_version()), wanted)
             : compilers_.choose_for_device(wanted, device.driver_version());
  if (best != wanted) return action_for(best, std::move(toolchain));
  action->use(std::move(toolchain));
  return action;
}

/// One whose code the driver can load, if there is one.
ToolchainPtr TargetChooser::loadable_compiler(const Target& target, int driver_version) {
  ToolchainPtr first = compilers_.choose(target);
  const auto cuda = CudaArchitecture::parse(target.str());
  if (!cuda) return first;
  // A compiler builds every variant of the architectures that it lists.
  const Target plain = Target::parse(CudaArchitecture{cuda->number, 0, cuda->is_ptx}.str());
  auto [loadable, best] = compilers_.choose_for_device(plain, driver_version);
  return best == plain ? loadable : first;
}

}  // namespace kjit::engine
