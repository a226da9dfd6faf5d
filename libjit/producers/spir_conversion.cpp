#include "producers/spir_conversion.h"

#include "actions/recipe_action.h"
#include "core/architecture.h"
#include "core/binary_data.h"

namespace kjit::producers {
namespace {

/// It is a part of loading a binary, so it is never forbidden.
constexpr actions::Policy conversion_policy{
    .other_tool_may_serve = true, .runs_compiler = true, .counts_hits = false};

constexpr const char* output_name = "spir";

class SpirConversion final : public actions::RecipeAction {
 public:
  SpirConversion(Compilers& compilers, const Binary& spirv)
      : RecipeAction(conversion_policy, name_of_spirv_action(spirv),
                     spirv_inputs(ActionKind::spir_conversion, spirv)),
        compilers_(compilers),
        spirv_(spirv),
        converter_(compilers.likely(spirv.target())) {}

  const Tool* tool() override { return converter_.get(); }

  void prepare(const actions::RequestContext& context) override {
    converter_ = compilers_.choose(spirv_.target(), context);
  }

  actions::Result produce(const actions::RequestContext& context) override {
    const frontends::Job job{.task = frontends::Task::to_spir,
                             .language = Language::opencl,
                             .target = spirv_.target().str(),
                             .source = std::string(spirv_.code())};
    actions::Result result = compilers_.produce(*converter_, job, context, name());
    result.outputs[0].name = output_name;
    return result;
  }

 private:
  Compilers& compilers_;
  const Binary& spirv_;
  ToolchainPtr converter_;
};

std::string only_kernel_name(const Binary& binary) {
  return binary.kernels().size() == 1 ? binary.kernels()[0].name : "";
}

}  // namespace

actions::Inputs spirv_inputs(ActionKind kind, const Binary& spirv) {
  const BinaryData& data = data_of(spirv);
  return {{.kind = kind,
           .language = Language::opencl,
           .file = kind == ActionKind::spir_conversion ? "SPIR-V to SPIR" : "SPIR-V",
           .entry = only_kernel_name(spirv),
           .source = data.code_digest},
          device_build_target().str(),
          {{data.code_digest, data.code}}};
}

std::string name_of_spirv_action(const Binary& spirv) {
  const std::string kernel = only_kernel_name(spirv);
  return concat(kernel, kernel.empty() ? "" : " in ", "SPIR-V for ", device_build_target().str());
}

std::string convert_to_spir(actions::ActionCache& cache, Compilers& compilers, const Binary& spirv,
                            const actions::RequestContext& context) {
  SpirConversion action(compilers, spirv);
  return cache.get(action, context)->output(output_name);
}

}  // namespace kjit::producers
