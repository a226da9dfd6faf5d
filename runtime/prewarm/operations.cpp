#include <kjit/array.h>

#include <functional>
#include <map>
#include <set>

#include "core/dtypes.h"
#include "launch/dry_run.h"
#include "prewarm/interface/array_kernels.h"

// Finds an operation's kernels by a dry run of it on arrays of every layout.
namespace kjit::runtime {
namespace {

/// The layouts of a matrix that the CPU schedule tells apart.
struct Samples {
  Samples(DType dtype, const Runtime& on)
      : dense(empty({8, 8}, dtype, on)),
        transposed(permute_dims(dense)),
        column(dense(Slice(), Slice{0, 1})) {}

  std::array<Array, 3> all() const { return {dense, transposed, column}; }
  /// One of each kind that doesn't change the dtype.
  Scalar number() const { return dense.dtype() == bool_ ? Scalar(true) : Scalar(3); }

  const Array dense, transposed, column;
};

using Trial = std::function<void(const Samples&)>;

Trial unary(const std::function<void(const Array&)>& function) {
  return [=](const Samples& samples) {
    for (const Array& x : samples.all()) function(x);
  };
}

Trial binary(Array (*function)(const Operand&, const Operand&)) {
  return [=](const Samples& samples) {
    // An array that is both operands is loaded once, by another kernel.
    const Samples others(samples.dense.dtype(), samples.dense.runtime());
    for (const Array& x : samples.all()) {
      function(x, x);
      function(x, samples.number());
      function(samples.number(), x);
      for (const Array& y : others.all()) function(x, y);
      if (function != &kjit::pow || !is_inexact(x.dtype())) continue;
      for (const double special : {2.0, 0.5}) pow(x, special);
    }
  };
}

Trial along_each_axis(const std::function<void(const Array&, std::int64_t)>& function) {
  return [=](const Samples& samples) {
    for (const Array& x :
         {samples.dense, samples.transposed, samples.dense(Slice(), Slice{{}, {}, 2})}) {
      for (const std::int64_t axis : {0, 1}) function(x, axis);
    }
  };
}

Trial reduction(Array (*function)(const Array&, const Axes&, bool)) {
  return along_each_axis([=](const Array& x, std::int64_t axis) { function(x, axis, false); });
}

Trial random_numbers(Array (*function)(const Extents&, RandomKey, DType, const Runtime&)) {
  return unary([=](const Array& x) { function(x.shape(), {}, x.dtype(), x.runtime()); });
}

void products(const Samples& samples) {
  const std::array factors{samples.dense, samples.transposed, samples.dense(0)};
  for (const Array& a : factors) {
    for (const Array& b : factors) matmul(a, b);
  }
}

const std::map<std::string, Trial>& trials() {
  static const std::map<std::string, Trial> by_name{
#define KJIT_UNARY(name) {#name, unary([](const Array& x) { kjit::name(x); })},
#define KJIT_BINARY(name) {#name, binary(kjit::name)},
#include <kjit/array/elementwise.def>
      {"sum", reduction(sum)},
      {"prod", reduction(prod)},
      {"min", reduction(min)},
      {"max", reduction(max)},
      {"mean", reduction(mean)},
      {"any", reduction(any)},
      {"all", reduction(all)},
      {"argmin", reduction(argmin)},
      {"argmax", reduction(argmax)},
      {"cumulative_sum", along_each_axis(cumulative_sum)},
      {"cumulative_prod", along_each_axis(cumulative_prod)},
      {"softmax", along_each_axis(softmax)},
      {"sort", along_each_axis([](const Array& x, std::int64_t axis) { sort(x, axis); })},
      {"argsort", along_each_axis([](const Array& x, std::int64_t axis) { argsort(x, axis); })},
      {"top_k", along_each_axis([](const Array& x, std::int64_t axis) { top_k(x, 2, axis); })},
      {"take", along_each_axis([](const Array& x, std::int64_t axis) {
         for (const DType index : {int32, int64}) take(x, empty({4}, index, x.runtime()), axis);
       })},
      {"matmul", products},
      {"copy", unary([](const Array& x) { broadcast_to(x, {8, 8}).copy(); })},
      {"full", unary([](const Array& x) { zeros(x.shape(), x.dtype(), x.runtime()); })},
      {"arange", unary([](const Array& x) { arange(0, 2, 1, x.dtype(), x.runtime()); })},
      {"random_bits", random_numbers(random_bits)},
      {"random_uniform", random_numbers(random_uniform)},
      {"random_normal", random_numbers(random_normal)}};
  return by_name;
}

}  // namespace

std::vector<std::string> listed_operations() {
  std::vector<std::string> names;
  for (const auto& [name, trial] : trials()) names.push_back(name);
  return names;
}

std::vector<Request> kernels_for(const std::string& operation, DType dtype, const Target& target) {
  std::vector<Request> requests;
  std::set<std::string> seen;
  for (const std::uint32_t vector_bytes : {16U, 32U, 64U}) {
    DryRun dry(vector_bytes);
    trials().at(operation)(Samples(dtype, dry.runtime));
    for (const Request& recorded : dry.requests) {
      if (!seen.insert("recorded " + identity_of(recorded)).second) continue;
      for (Request& request : retarget(recorded, target)) {
        if (seen.insert(identity_of(request)).second) requests.push_back(std::move(request));
      }
    }
  }
  return requests;
}

}  // namespace kjit::runtime
