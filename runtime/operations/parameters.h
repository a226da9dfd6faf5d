// Parses the parameter lists of users' elementwise and reduction kernels.
#pragma once

#include <kjit/dtype.h>

#include <string>
#include <vector>

namespace kjit::runtime {

inline constexpr std::size_t max_parameters = 22;

struct Declared {
  std::string name;
  DType dtype;
  bool is_pointer;
  bool is_const;
};

/// Reads a C parameter list, such as `unsigned long n, const float *x`. A dtype's name is a type
/// too. Throws InvalidArgument under the operation's name.
std::vector<Declared> parse_parameters(std::string_view operation, std::string_view list);

}  // namespace kjit::runtime
