#include "linear/product.h"

#include <kjit/engine.h>

#include "core/dtypes.h"
#include "core/errors.h"
#include "expression/deferred.h"
#include "launch/plan.h"
#include "linear/variants.h"

namespace kjit {

using namespace runtime;

namespace {

thread_local const UseTuning* innermost = nullptr;

std::string problem_name(const Product& product) {
  const Problem& p = product.problem;
  std::string kind =
      text(product.result.dtype(), left_is_along(p) ? " n" : " t", right_is_along(p) ? "t" : "n");
  if (product.is_convolution) {
    kind = text(product.result.dtype(), " filter ",
                Extents(p.window.filter.begin(), p.window.filter.end()), " stride ",
                Extents(p.window.stride.begin(), p.window.stride.end()));
  }
  return problem_key(kind, {p.batches[0] * p.batches[1], p.m, p.n, p.k});
}

Specialization specialization_for(const Product& product, const Variant& variant) {
  Specialization arguments{product.result.dtype(), product.is_convolution,
                           static_cast<int>(product.activation), left_is_along(product.problem),
                           right_is_along(product.problem)};
  Variants::of(product.result.runtime()).specialize(arguments, variant, product);
  return arguments;
}

/// A product's memory, ready for any variant.
class Launcher {
 public:
  explicit Launcher(const Product& product)
      : product_(product),
        runtime_(product.result.runtime()),
        variants_(Variants::of(runtime_)),
        a_(ready_to_read(*view_of(product.a))),
        b_(ready_to_read(*view_of(product.b))),
        bias_(product.bias ? Argument(ready_to_read(*view_of(*product.bias))) : Argument(nullptr)),
        result_(view_of(product.result)->storage->for_writing()),
        scratch_(runtime_, float32, product.result.size()),
        partial_(!is_narrow(result_.dtype())           ? Argument(result_)
                 : state_of(runtime_).has_gpu_schedule ? Argument(nullptr)
                                                       : Argument(scratch_.for_writing())) {}

  void run() const {
    const std::string problem = problem_name(product_);
    Engine& engine = runtime_.engine();
    std::optional<Variant> variant =
        innermost != nullptr ? tune(problem)
                             : engine.tuned(variants_.source(product_), problem, runtime_.device());
    // A result from a bundle may come from a device with more room.
    if (!variant || !variants_.allows(*variant, product_)) {
      variant = variants_.default_for(product_);
    }
    launch(*variant,
           engine.kernel(variants_.source(product_), specialize(*variant), runtime_.device()),
           runtime_.stream());
  }

 private:
  Specialization specialize(const Variant& variant) const {
    return specialization_for(product_, variant);
  }

  void launch(const Variant& variant, const Kernel& kernel, const Stream& stream) const {
    Problem p = product_.problem;
    LaunchConfig config = variants_.tile(p, variant, product_);
    config.grid =
        blocks_for(runtime_, divide_up(p.m, p.tile_rows) * divide_up(p.n, p.tile_columns) *
                                 p.batches[0] * p.batches[1]);
    config.stream = stream;
    kernel.launch(config, p, a_, b_, bias_, result_, partial_);
    ++state_of(runtime_).launches;
  }

  Variant tune(const std::string& problem) const {
    // The tuner has its own stream, and wants outputs that a variant must change to be right.
    product_.result.assign(-12345);
    runtime_.stream().synchronize();
    const auto& asked = Inside::data(*innermost);
    const TuningTask task{
        .source = variants_.source(product_),
        .problem = problem,
        .space = variants_.space(),
        .allows = [&](const Variant& variant) { return variants_.allows(variant, product_); },
        .default_variant = variants_.default_for(product_),
        .specialize = [&](const Variant& variant) { return specialize(variant); },
        .run = [&](const Variant& variant, const Kernel& kernel,
                   const Stream& stream) { launch(variant, kernel, stream); },
        .outputs = {{result_}},
        .budget = asked.budget,
        .progress = asked.progress};
    return runtime_.engine().tune(task, runtime_.device()).best();
  }

  const Product& product_;
  const Runtime& runtime_;
  const Variants& variants_;
  const Buffer& a_;
  const Buffer& b_;
  Argument bias_;
  const Buffer& result_;
  Storage scratch_;  ///< Has memory only if `partial_` is in it.
  /// Where sums wait between pieces of k: in the result, unless that would round them.
  Argument partial_;
};

}  // namespace

UseTuning::UseTuning(TuningTask::Budget budget, std::function<bool(const TuningProgress&)> progress)
    : data_{budget, std::move(progress), std::exchange(innermost, this)} {}
UseTuning::~UseTuning() { innermost = data_.outer; }

void runtime::run_product(const Product& product) {
  const Runtime& on = product.result.runtime();
  if (!is_dry(on)) return Launcher(product).run();
  const Variants& variants = Variants::of(on);
  DryRun::note(variants.source(product),
               specialization_for(product, variants.default_for(product)));
}

}  // namespace kjit
