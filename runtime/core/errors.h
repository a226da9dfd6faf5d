// Builds the arrays' error messages, each of which starts with its operation.
#pragma once

#include <kjit/array/array.h>

#include <string>
#include <string_view>

namespace kjit::runtime {

inline void append(std::string& out, std::string_view words) { out += words; }
inline void append(std::string& out, DType dtype) { out += name_of(dtype); }
inline void append(std::string& out, std::integral auto number) { out += std::to_string(number); }
/// As Python shows a tuple.
void append(std::string& out, const Extents& extents);

std::string text(const auto&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

/// Every error starts with the operation's name.
template <class Error = InvalidArgument>
[[noreturn, gnu::cold]] void refuse(std::string_view operation, const auto&... why) {
  throw Error(text(operation, ": ", why...));
}

}  // namespace kjit::runtime
