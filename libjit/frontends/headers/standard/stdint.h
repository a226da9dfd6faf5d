// The 64-bit types are `long long`, as libcu++ and hipRTC have them.
#pragma once

#include "limits.h"

#define __KJIT_WIDTH(bits, T)              \
  typedef signed T int##bits##_t;          \
  typedef unsigned T uint##bits##_t;       \
  typedef signed T int_least##bits##_t;    \
  typedef unsigned T uint_least##bits##_t; \
  typedef signed T int_fast##bits##_t;     \
  typedef unsigned T uint_fast##bits##_t;  \
  namespace std {                          \
  using ::int##bits##_t;                   \
  using ::uint##bits##_t;                  \
  using ::int_least##bits##_t;             \
  using ::uint_least##bits##_t;            \
  using ::int_fast##bits##_t;              \
  using ::uint_fast##bits##_t;             \
  }
__KJIT_WIDTH(8, char)
__KJIT_WIDTH(16, short)
__KJIT_WIDTH(32, int)
__KJIT_WIDTH(64, long long)

typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef int64_t intmax_t;
typedef uint64_t uintmax_t;

namespace std {
using ::intmax_t;
using ::intptr_t;
using ::size_t;
using ::uintmax_t;
using ::uintptr_t;
}  // namespace std

#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807LL
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615ULL
#endif

#ifndef INTPTR_MIN
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#endif
#ifndef INT32_C
#define INT32_C(value) value
#define INT64_C(value) value##LL
#define UINT32_C(value) value##U
#define UINT64_C(value) value##ULL
#endif
#ifndef INT8_C
#define INT8_C(value) value
#define INT16_C(value) value
#define UINT8_C(value) value
#define UINT16_C(value) value
#define INTMAX_C(value) value##LL
#define UINTMAX_C(value) value##ULL
#endif
#ifndef INTMAX_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#endif
#ifndef INT_LEAST8_MAX
#define INT_LEAST8_MIN INT8_MIN
#define INT_LEAST8_MAX INT8_MAX
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MIN INT16_MIN
#define INT_LEAST16_MAX INT16_MAX
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MIN INT32_MIN
#define INT_LEAST32_MAX INT32_MAX
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MIN INT64_MIN
#define INT_LEAST64_MAX INT64_MAX
#define UINT_LEAST64_MAX UINT64_MAX
#define INT_FAST8_MIN INT8_MIN
#define INT_FAST8_MAX INT8_MAX
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST16_MIN INT16_MIN
#define INT_FAST16_MAX INT16_MAX
#define UINT_FAST16_MAX UINT16_MAX
#define INT_FAST32_MIN INT32_MIN
#define INT_FAST32_MAX INT32_MAX
#define UINT_FAST32_MAX UINT32_MAX
#define INT_FAST64_MIN INT64_MIN
#define INT_FAST64_MAX INT64_MAX
#define UINT_FAST64_MAX UINT64_MAX
#endif
#ifndef WINT_MAX
#define WCHAR_MIN (L'\0' - 1 < 0 ? INT32_MIN : 0)
#define WCHAR_MAX (L'\0' - 1 < 0 ? INT32_MAX : L'\0' - 1)
#define WINT_MIN 0U
#define WINT_MAX UINT32_MAX
#define SIG_ATOMIC_MIN INT32_MIN
#define SIG_ATOMIC_MAX INT32_MAX
#endif
