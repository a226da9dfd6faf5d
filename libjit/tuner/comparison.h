// Compares a variant's output with the reference.
#pragma once

#include <kjit/dtype.h>

#include <optional>
#include <string>

namespace kjit::tuner {

/// A buffer's contents, on the host.
struct Elements {
  DType dtype;
  std::string bytes;
};

/// What another order of summing may change in a result of this dtype.
double default_tolerance(DType dtype);

/// Describes the first element that is off by more than `tolerance` times its expected size plus
/// the mean one. NaN matches NaN. Both have as many elements, and are complex or not alike.
std::optional<std::string> first_difference(const Elements& actual, const Elements& expected,
                                            double tolerance);

constexpr bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }

}  // namespace kjit::tuner
