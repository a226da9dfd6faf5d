#pragma once

#include <kjit/array/functions.h>

#include <string_view>

// Kernels from C expressions. `parameters` is a C list such as `float a, const float* x, float* y`:
// a pointer takes an array of that dtype, and is written through unless it is `const`. The arrays
// broadcast, and may have any strides. In an expression `x[i]` is the element at hand, `i` is its
// row-major position and `n` the number of elements. `preamble` comes before, for helper functions.
//
// Both classes are cheap to copy and safe to share. A fault in an expression shows at the first
// call, as a CompileError.
namespace kjit {

namespace runtime {
class Custom;
}

class KJIT_API ElementwiseKernel {
 public:
  ///     ElementwiseKernel axpy("float a, const float* x, float* y", "y[i] += a * x[i]");
  ElementwiseKernel(std::string_view parameters, std::string_view statements,
                    std::string_view preamble = {});
  void operator()(const std::vector<Operand>& arguments) const;

 private:
  std::shared_ptr<const runtime::Custom> data_;
};

class KJIT_API ReductionKernel {
 public:
  /// `combine` joins two values `a` and `b`, which may come in any order.
  ///
  ///     ReductionKernel dot(float32, "0", "a + b", "x[i] * y[i]", "float* x, float* y");
  ReductionKernel(DType result, std::string_view neutral, std::string_view combine,
                  std::string_view map, std::string_view parameters,
                  std::string_view preamble = {});
  Array operator()(const std::vector<Operand>& arguments, const Axes& axes = {},
                   bool keep_dims = false) const;

 private:
  std::shared_ptr<const runtime::Custom> data_;
  DType result_;
};

}  // namespace kjit
