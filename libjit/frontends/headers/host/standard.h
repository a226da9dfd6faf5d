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

// From <endian.h>. Left out, each would be equal to any other.
#ifndef __BYTE_ORDER
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __LITTLE_ENDIAN
#endif
#ifndef BYTE_ORDER
#define LITTLE_ENDIAN 1234
#define BIG_ENDIAN 4321
#define BYTE_ORDER LITTLE_ENDIAN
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
