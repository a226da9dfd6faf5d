// The copy is done at once, so waiting for it is only meeting the threads that did the other parts.
#pragma once

#include "../cooperative_groups.h"

// clang-format off
namespace cooperative_groups {

template <class _Group, class _T>
__KJIT_INLINE void memcpy_async(const _Group& __group, _T* __to, const _T* __from, size_t __bytes) {
  const size_t __whole = __bytes / sizeof(_T);
  for (size_t __i = __group.thread_rank(); __i < __whole; __i += __group.size()) __builtin_memcpy(__to + __i, __from + __i, sizeof(_T));
  for (size_t __i = __whole * sizeof(_T) + __group.thread_rank(); __i < __bytes; __i += __group.size()) ((char*)__to)[__i] = ((const char*)__from)[__i];
}
template <class _Group>
__KJIT_INLINE void memcpy_async(const _Group& __group, void* __to, const void* __from, size_t __bytes) {
  cooperative_groups::memcpy_async(__group, (char*)__to, (const char*)__from, __bytes);
}
template <class _Group, class _T>
__KJIT_INLINE void memcpy_async(const _Group& __group, _T* __to, size_t __room, const _T* __from, size_t __count) {
  cooperative_groups::memcpy_async(__group, __to, __from, (__room < __count ? __room : __count) * sizeof(_T));
}

template <class _Group> __KJIT_INLINE void wait(const _Group& __group) { __group.sync(); }
template <unsigned _Stages, class _Group> __KJIT_INLINE void wait_prior(const _Group& __group) { __group.sync(); }

}  // namespace cooperative_groups
// clang-format on
