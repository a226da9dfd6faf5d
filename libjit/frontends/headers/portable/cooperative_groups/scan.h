#pragma once

#include "../cooperative_groups.h"

// clang-format off
namespace cooperative_groups {

#define __KJIT_GROUP_OPERATOR(name, ...) \
  template <class _T> struct name { __KJIT_INLINE _T operator()(_T __a, _T __b) const { return __VA_ARGS__; } };
__KJIT_GROUP_OPERATOR(plus, __a + __b)
__KJIT_GROUP_OPERATOR(less, __b < __a ? __b : __a)
__KJIT_GROUP_OPERATOR(greater, __a < __b ? __b : __a)
__KJIT_GROUP_OPERATOR(bit_and, __a & __b)
__KJIT_GROUP_OPERATOR(bit_or, __a | __b)
__KJIT_GROUP_OPERATOR(bit_xor, __a ^ __b)

template <class _Group, class _T, class _Op = plus<_T>>
__KJIT_INLINE auto inclusive_scan(const _Group& __group, _T __x, _Op&& __op = {}) {
  auto __result = decltype(__op(__x, __x))(__x);
  for (unsigned __by = 1; __by < __group.size(); __by *= 2) {
    const auto __before = __group.shfl_up(__result, __by);
    if (__group.thread_rank() >= __by) __result = __op(__before, __result);
  }
  return __result;
}

template <class _Group, class _T, class _Op = plus<_T>>
__KJIT_INLINE auto exclusive_scan(const _Group& __group, _T __x, _Op&& __op = {}) {
  const auto __before = __group.shfl_up(cooperative_groups::inclusive_scan(__group, __x, __op), 1);
  return __group.thread_rank() > 0 ? __before : decltype(__before)();
}

}  // namespace cooperative_groups
// clang-format on
