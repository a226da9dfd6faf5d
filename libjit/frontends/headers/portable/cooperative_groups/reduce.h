#pragma once

#include "scan.h"

// clang-format off
namespace cooperative_groups {

template <unsigned _Size, class _Parent, class _T, class _Op>
__KJIT_INLINE auto reduce(const thread_block_tile<_Size, _Parent>& __tile, _T __x, _Op&& __op) {
  auto __result = decltype(__op(__x, __x))(__x);
  for (int __by = _Size / 2; __by > 0; __by /= 2) __result = __op(__result, __tile.shfl_xor(__result, __by));
  return __result;
}

template <class _T, class _Op>
__KJIT_INLINE auto reduce(const coalesced_group& __group, _T __x, _Op&& __op) {
  return __group.shfl(cooperative_groups::inclusive_scan(__group, __x, __op), __group.size() - 1);
}

}  // namespace cooperative_groups
// clang-format on
