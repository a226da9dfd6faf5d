#include "producers/link.h"

#include "actions/recipe_action.h"
#include "core/architecture.h"
#include "core/binary_data.h"
#include "frontends/jobs.h"
#include "producers/policies.h"

namespace kjit::producers {
namespace {

/// The recipe lists the binaries as headers, by names that end in their format. Its source is the
/// descriptions of their kernels, since a linked cubin has no parameter types.
actions::Inputs inputs_of(const std::vector<Binary>& binaries, const Target& target) {
  if (binaries.empty()) throw InvalidArgument("link: there are no inputs");
  actions::Inputs inputs{{.kind = ActionKind::link, .language = Language::ptx, .file = "link"},
                         target.str()};
  auto& parts = inputs.recipe.headers;
  std::vector<KernelInfo> kernels;
  for (const Binary& binary : binaries) {
    if (binary.target().backend() != Backend::cuda) {
      throw InvalidArgument(
          concat("link: only CUDA code links, and one input is for ", binary.target().str()));
    }
    parts.emplace_back(concat("input", parts.size() + 1, '.', name_of(binary.format())),
                       add_blob(inputs.texts, data_of(binary).code));
    kernels.insert(kernels.end(), binary.kernels().begin(), binary.kernels().end());
  }
  std::ranges::sort(parts);
  inputs.recipe.source = add_blob(inputs.texts, make_bytes(encode(kernels)));
  return inputs;
}

class Link final : public actions::RecipeAction {
 public:
  Link(Compilers& compilers, const std::vector<Binary>& binaries, const Target& target)
      : RecipeAction(compile_policy, "link for " + target.str(), inputs_of(binaries, target)),
        compilers_(compilers),
        target_(target),
        linker_(compilers.likely(target)) {}

  const Tool* tool() override { return linker_.get(); }

  void prepare(const actions::RequestContext& context) override {
    if (const auto cuda = CudaArchitecture::parse(target_.str()); !cuda || cuda->is_ptx) {
      throw InvalidArgument(name() + ": PTX and relocatable code build only for sm_ targets");
    }
    if (compilers_.may_compile()) linker_ = compilers_.choose(target_, context);
  }

  actions::Result produce(const actions::RequestContext& context) override {
    const auto [recipe, target, texts] = inputs();
    frontends::Job job{.task = frontends::Task::link,
                       .language = recipe.language,
                       .target = target,
                       .name = recipe.file,
                       .source = *texts.at(recipe.source)};
    for (const auto& [part, code] : recipe.headers) job.headers.emplace_back(part, *texts.at(code));
    return compilers_.produce(*linker_, job, context, name());
  }

  ResultPtr publish(StoredResult result) override {
    return std::make_shared<const BinaryData>(std::move(result), target_);
  }

 private:
  Compilers& compilers_;
  const Target& target_;
  ToolchainPtr linker_;
};

}  // namespace

Binary link(actions::ActionCache& cache, Compilers& compilers, const std::vector<Binary>& inputs,
            const Target& target) {
  Link action(compilers, inputs, target);
  return as_binary(cache.get(action));
}

}  // namespace kjit::producers
