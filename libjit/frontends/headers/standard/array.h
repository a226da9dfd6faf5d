#pragma once

#include "utility.h"

// clang-format off
namespace std {

template <class _T, size_t _N> struct array {
  using value_type = _T;
  using size_type = size_t;
  using iterator = _T*;
  using const_iterator = const _T*;
  _T __items[_N > 0 ? _N : 1];

#define __KJIT_ACCESS(qualifier) \
  constexpr qualifier _T& operator[](size_t __i) qualifier { return __items[__i]; } \
  constexpr qualifier _T& front() qualifier { return __items[0]; } \
  constexpr qualifier _T& back() qualifier { return __items[_N - 1]; } \
  constexpr qualifier _T* data() qualifier noexcept { return __items; } \
  constexpr qualifier _T* begin() qualifier noexcept { return __items; } \
  constexpr qualifier _T* end() qualifier noexcept { return __items + _N; }
  __KJIT_ACCESS()
  __KJIT_ACCESS(const)

  constexpr size_t size() const noexcept { return _N; }
  constexpr bool empty() const noexcept { return _N == 0; }
  constexpr void fill(const _T& __value) { for (_T& __item : *this) __item = __value; }
  friend constexpr bool operator==(const array& __a, const array& __b) {
    for (size_t __i = 0; __i != _N; ++__i) if (!(__a[__i] == __b[__i])) return false;
    return true;
  }
  friend constexpr bool operator!=(const array& __a, const array& __b) { return !(__a == __b); }
};
#if __cplusplus >= 201703L
template <class _T, class... _Rest> array(_T, _Rest...) -> array<_T, 1 + sizeof...(_Rest)>;
#endif

template <size_t _I, class _T, size_t _N> constexpr _T& get(array<_T, _N>& __a) noexcept { return __a[_I]; }
template <size_t _I, class _T, size_t _N> constexpr _T&& get(array<_T, _N>&& __a) noexcept { return std::move(__a[_I]); }
template <size_t _I, class _T, size_t _N> constexpr const _T& get(const array<_T, _N>& __a) noexcept { return __a[_I]; }
template <class _T, size_t _N> struct tuple_size<array<_T, _N>> : integral_constant<size_t, _N> {};
template <class _T, size_t _N> struct tuple_size<const array<_T, _N>> : integral_constant<size_t, _N> {};
template <size_t _I, class _T, size_t _N> struct tuple_element<_I, array<_T, _N>> { using type = _T; };
template <size_t _I, class _T, size_t _N> struct tuple_element<_I, const array<_T, _N>> { using type = const _T; };

}  // namespace std
// clang-format on
