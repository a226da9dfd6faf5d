// In place of a host header: the parts of the standard library that it brings along, and that
// kernels use.
#pragma once

extern "C++" {  // A header of C may be included inside `extern "C"`.

#include <algorithm>
#include <array>
#include <limits>

#if __cplusplus >= 201703L
#include <tuple>
#endif

// Only declared, for operators that no kernel uses.
namespace std {
template <class>
struct char_traits;
template <class _Char, class = char_traits<_Char>>
class basic_istream;
template <class _Char, class = char_traits<_Char>>
class basic_ostream;
template <class _Char, class = char_traits<_Char>>
class basic_stringstream;
struct ios_base {
  static constexpr int failbit = 4;
};
using istream = basic_istream<char>;
using ostream = basic_ostream<char>;
}  // namespace std
}
