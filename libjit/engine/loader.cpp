#include "engine/loader.h"

#include <algorithm>
#include <array>

#include "drivers/module_data.h"
#include "producers/device_build.h"

namespace kjit::engine {
namespace {

void check_loadable(const Binary& binary, const drivers::Context& context) {
  constexpr std::array loadable{Format::cubin, Format::ptx, Format::hsaco, Format::spirv};
  if (std::ranges::count(loadable, binary.format()) == 0) {
    throw InvalidArgument(concat("can't load ", name_of(binary.format()), " as it is",
                                 binary.format() == Format::lto_ir ? "; link it first" : ""));
  }
  check_runs(context, binary.target());
}

}  // namespace

Kernel Loader::kernel(const Template& source, const Specialization& specialization,
                      const Device& device, const std::optional<Target>& target,
                      const actions::RequestContext& asker) {
  const Digest key = kernel_key(source, specialization, device, target ? &*target : nullptr);
  if (auto hit = memory_.find(key)) {
    return Access::make<Kernel>(std::static_pointer_cast<const DataOf<Kernel>>(std::move(hit)));
  }
  const std::uint64_t epoch = memory_.epoch();
  Kernel kernel = only_kernel_of(module(source, specialization, device, target, asker));
  memory_.insert(key, Access::data(kernel), epoch);
  return kernel;
}

Module Loader::module(const Template& source, const Specialization& specialization,
                      const Device& device, const std::optional<Target>& target,
                      const actions::RequestContext& asker) {
  const drivers::Context& context = *Access::data(device);
  context.check_process();
  for (std::optional<Digest> refused;;) {
    const auto action = targets_.choose(source, specialization, context, target, refused, asker);
    if (!action->status.result && context.device_compiler() != nullptr) {
      action->follow_up = [this, device](const ResultPtr& other,
                                         const actions::RequestContext& quietly) {
        build_early(as_binary(other), device, quietly);
      };
    }
    const Binary binary = as_binary(cache_.get(*action, asker));
    try {
      return load(binary, device, asker);
    } catch (const drivers::Refused& error) {
      if (refused || binary.origin() == Origin::compiled || !compilers_.may_compile() ||
          context.device_compiler() != nullptr) {
        throw;
      }
      log_.warn("building ", action->name(), " again: ", error.what());
      refused = data_of(binary).code_digest;
    }
  }
}

/// On OpenCL, the driver's build takes far longer than the compile before it.
void Loader::build_early(const Binary& binary, const Device& device,
                         const actions::RequestContext& asker) {
  const drivers::Context& context = *Access::data(device);
  check_loadable(binary, context);
  const auto action = producers::device_build(cache_, compilers_, templates_, binary, context);
  action->is_speculative = action->is_listed = true;
  cache_.get(*action, asker);
}

Module Loader::load(const Binary& binary, const Device& device,
                    const actions::RequestContext& asker) {
  drivers::Context& context = *Access::data(device);
  context.check_process();
  check_loadable(binary, context);
  return Access::make<Module>(std::make_shared<const ModuleData>(
      ModuleData{binary, device, load_once(binary, context, asker)}));
}

std::shared_ptr<drivers::ModuleImpl> Loader::load_once(const Binary& binary,
                                                       drivers::Context& context,
                                                       const actions::RequestContext& asker) {
  const std::shared_ptr<SharedModule> shared = shared_module(binary, context);
  {
    const std::lock_guard lock(shared->mutex);
    if (auto loaded = shared->loaded.lock()) return loaded;
  }
  // The mutex is not held during a device build, since every wait for a worker must have a bound.
  const auto load_with = [&](std::string_view device_code) {
    const std::lock_guard lock(shared->mutex);
    std::shared_ptr<drivers::ModuleImpl> loaded = shared->loaded.lock();
    if (!loaded) shared->loaded = loaded = context.load(binary, device_code);
    if (data_of(binary).metadata.has_state) shared->kept = loaded;
    return loaded;
  };
  if (context.device_compiler() == nullptr) return load_with({});

  for (std::optional<Digest> refused;;) {
    const auto action = producers::device_build(cache_, compilers_, templates_, binary, context);
    action->refused = refused;
    const ResultPtr built = cache_.get(*action, asker);
    try {
      return load_with(*built->code);
    } catch (const drivers::Refused& error) {
      if (refused || built->origin == Origin::compiled) throw;
      log_.warn("building ", action->name(), " again: ", error.what());
      refused = built->code_digest;
    }
  }
}

std::shared_ptr<Loader::SharedModule> Loader::shared_module(const Binary& binary,
                                                            const drivers::Context& context) {
  const BinaryData& data = data_of(binary);
  Hasher name("loaded");
  name.add("device", context.digest()).add("code", data.code_digest);
  // SPIR-V's constant tables and first values are not in its code.
  name.add("variables", data.metadata.variable_image);
  if (data.metadata.has_state) name.add("key", data.key);

  const std::lock_guard lock(mutex_);
  if (modules_.size() >= next_sweep_) {
    std::erase_if(modules_, [](const auto& known) {
      if (known.second.use_count() > 1) return false;
      const std::lock_guard idle(known.second->mutex);
      return known.second->loaded.expired();
    });
    next_sweep_ = 2 * modules_.size() + 64;
  }
  std::shared_ptr<SharedModule>& shared = modules_[name.finish()];
  if (!shared) shared = std::make_shared<SharedModule>();
  return shared;
}

}  // namespace kjit::engine
