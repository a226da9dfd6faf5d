#include "producers/device_build.h"

#include "actions/recipe_action.h"
#include "core/architecture.h"
#include "producers/policies.h"
#include "producers/spir_conversion.h"

namespace kjit::producers {
namespace {

using Input = drivers::DeviceCompiler::Input;

/// From a binary's SPIR-V, as it is or converted to SPIR.
class DeviceBuild final : public actions::RecipeAction {
 public:
  DeviceBuild(actions::ActionCache& cache, Compilers& compilers, const Binary& spirv,
              ToolchainPtr driver, bool takes_spir)
      : RecipeAction(
            device_build_policy, name_of_spirv_action(spirv),
            spirv_inputs(takes_spir ? ActionKind::device_from_spir : ActionKind::device_from_spirv,
                         spirv),
            driver->identity),
        cache_(cache),
        compilers_(compilers),
        spirv_(spirv),
        driver_(std::move(driver)),
        job_{.task = takes_spir ? frontends::Task::build_spir : frontends::Task::build_spirv,
             .language = Language::opencl} {}

  const Tool* tool() override { return driver_.get(); }

  void prepare(const actions::RequestContext& context) override {
    job_.source = job_.task == frontends::Task::build_spir
                      ? convert_to_spir(cache_, compilers_, spirv_, context)
                      : std::string(spirv_.code());
  }

  actions::Result produce(const actions::RequestContext& context) override {
    return compilers_.produce(*driver_, job_, context, name());
  }

 private:
  actions::ActionCache& cache_;
  Compilers& compilers_;
  const Binary& spirv_;
  const ToolchainPtr driver_;
  frontends::Job job_;
};

}  // namespace

std::unique_ptr<actions::Action> device_build(actions::ActionCache& cache, Compilers& compilers,
                                              TemplateCompiler& templates, const Binary& binary,
                                              const drivers::Context& device) {
  const auto& [input, build_name, library] = *device.device_compiler();
  ToolchainPtr driver = compilers.for_opencl_device(build_name, library);
  if (input != Input::source) {
    return std::make_unique<DeviceBuild>(cache, compilers, binary, std::move(driver),
                                         input == Input::spir);
  }
  const Request* recipe = binary.recipe();
  if (recipe == nullptr || data_of(recipe->source).language() != Language::opencl) {
    throw DeviceError(concat(device.info().id, " (", device.info().name,
                             ") takes neither SPIR-V nor SPIR, so it runs only OpenCL C source"));
  }
  return std::make_unique<TemplateCompile>(
      templates, Request{recipe->source, recipe->specialization, device_build_target()},
      std::move(driver));
}

}  // namespace kjit::producers
