// The expressions in a manifest.
#pragma once

#include <kjit/tune.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kcache {

/// Arithmetic on 64-bit integers, with C's operators and `min`, `max` and `ceil_div`. Unlike in C,
/// an overflow is an error.
class Expression {
 public:
  /// `names` are the valid variables, and `where` starts every error.
  /// Throws kjit::InvalidArgument, as evaluating does.
  Expression(const std::string& text, const std::vector<std::string>& names, std::string where);

  std::int64_t operator()(const kjit::Variant& variables) const;

  using Node = std::function<std::int64_t(const kjit::Variant&)>;

 private:
  std::string where_;
  Node root_;
};

}  // namespace kcache
