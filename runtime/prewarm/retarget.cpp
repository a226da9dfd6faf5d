#include <algorithm>

#include "core/errors.h"
#include "core/shapes.h"
#include "launch/kernel_files.h"
#include "launch/templates.h"
#include "linear/variants.h"
#include "prewarm/interface/array_kernels.h"

// This mirrors the choices in launch/ and linear/, whose inputs a recording doesn't hold: how an
// array is aligned, and whether its axes merge into one.
namespace kjit::runtime {
namespace {

class GpuKernels {
 public:
  GpuKernels(const Request& recorded, const Target& target)
      : recorded_(recorded), arguments_(recorded.specialization.arguments()), target_(target) {}

  /// `kind` is the kernel's name without its schedule.
  std::vector<Request> of(std::string_view kind) && {
    if (kind == "product") {
      add_products();
    } else if (kind == "sort") {
      for (const bool is_merging : {false, true})
        add(source("sort_gpu.cu", kind), first_arguments(2).add(is_merging));
    } else if (kind == "elementwise") {
      add_classes(source("elementwise.cu", kind), true);
    } else {
      add_classes(source("reduce_gpu.cu", kind), kind.ends_with("along"));
      // A long scan starts with the totals of its parts.
      if (kind.starts_with("scan"))
        add_classes(source("reduce_gpu.cu", text("reduce", kind.substr(4))),
                    kind.ends_with("along"));
    }
    return std::move(requests_);
  }

 private:
  Template source(std::string_view file, std::string_view kind) const {
    const TemplateOptions& options = recorded_.source.options();
    const auto operation = options.headers.find("operation.cuh");
    return make_template({file, text(kind, "_gpu")}, options.name,
                         operation != options.headers.end() ? operation->second : "");
  }

  Specialization first_arguments(std::size_t count) const {
    std::string list;
    for (std::size_t i = 0; i < count; ++i) list += text(i == 0 ? "" : ",", arguments_.at(i));
    return Specialization::parse(list);
  }

  void add(const Template& source, const Specialization& specialization) {
    requests_.push_back({source, specialization, target_});
  }

  void add_classes(const Template& source, bool has_dense_classes) {
    const DType index = recorded_.specialization.defines().empty() ? int32 : int64;
    const bool has_few_axes = arguments_.at(1) != text(max_rank);
    for (const std::size_t rank :
         has_few_axes ? std::vector<std::size_t>{1, 4} : std::vector{max_rank}) {
      add(source, {index, rank, false, 0});
      if (has_dense_classes && arguments_.at(2) == "true")
        add(source, {index, rank, true, std::stoul(arguments_.at(3))});
    }
  }

  void add_products() {
    const Template product = source("product_gpu.cu", "product");
    for (const Variant& variant : gpu_defaults_for(parse_dtype(arguments_.at(0)))) {
      add(product,
          first_arguments(5).add(variant["ROWS"]).add(variant["COLUMNS"]).add(variant["DEPTH"]));
    }
  }

  const Request& recorded_;
  const std::vector<std::string> arguments_;
  const Target& target_;
  std::vector<Request> requests_;
};

bool is_of_this_build(const Template& source) {
  const auto& headers = source.options().headers;
  const auto is_recorded = [&](const KernelFile& file) {
    const auto found = headers.find(std::string(file.name));
    return !file.name.ends_with(".cuh") ||
           (found != headers.end() && found->second == file.content);
  };
  const auto is_source = [&](const KernelFile& file) {
    return source.source().ends_with(file.content);
  };
  return std::ranges::all_of(kernel_files(), is_recorded) &&
         std::ranges::any_of(kernel_files(), is_source);
}

}  // namespace

bool is_array_kernel(const Request& request) { return kernel_name_in(request.source).has_value(); }

std::string identity_of(const Request& request) {
  const auto& headers = request.source.options().headers;
  const auto operation = headers.find("operation.cuh");
  return request.str() + (operation != headers.end() ? operation->second : "");
}

std::vector<Request> retarget(const Request& recorded, const Target& target) {
  const std::optional<std::string> name = kernel_name_in(recorded.source);
  const bool is_for_cpu = name && name->ends_with("_cpu");
  const Request same{recorded.source, recorded.specialization, target};
  if (target.backend() == Backend::opencl) return {same};
  // A product's variant depends on the size of the card too.
  const bool needs_other_variants =
      name == "product_gpu" && recorded.target != target && is_of_this_build(recorded.source);
  if (!is_for_cpu && !needs_other_variants) return {same};

  if (!is_of_this_build(recorded.source)) {
    throw InvalidArgument(
        "it is an array kernel of another release of kjit; record the program again");
  }
  for (const auto& [define, value] : recorded.specialization.defines()) {
    if (define == "EXACT_WALK")
      throw InvalidArgument(
          "it has exact shapes, which are laid out for the CPU; record it on a GPU");
  }
  return GpuKernels(recorded, target).of(std::string_view(*name).substr(0, name->rfind('_')));
}

}  // namespace kjit::runtime
