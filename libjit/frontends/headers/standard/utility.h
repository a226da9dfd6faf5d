#pragma once

#include "initializer_list.h"
#include "type_traits.h"

#if defined(__CUDACC_RTC__) && __has_include(<cuda/std/__cccl/version.h>)
#include <cuda/std/__cccl/version.h>
#endif

// clang-format off
namespace std {

#ifndef __CUDACC_RTC__  // NVRTC has these built in.
template <class _T> constexpr remove_reference_t<_T>&& move(_T&& __x) noexcept { return static_cast<remove_reference_t<_T>&&>(__x); }
template <class _T> constexpr _T&& forward(remove_reference_t<_T>& __x) noexcept { return static_cast<_T&&>(__x); }
template <class _T> constexpr _T&& forward(remove_reference_t<_T>&& __x) noexcept { return static_cast<_T&&>(__x); }
#endif

template <class _T, class _U = _T> constexpr _T exchange(_T& __x, _U&& __next) {
  _T __old = std::move(__x);
  __x = std::forward<_U>(__next);
  return __old;
}
template <class _T> constexpr void swap(_T& __a, _T& __b) { __b = std::exchange(__a, std::move(__b)); }

template <class _T, _T... _Is> struct integer_sequence {
  using value_type = _T;
  static constexpr size_t size() noexcept { return sizeof...(_Is); }
};
template <class _T, size_t _N, _T... _Is> struct __count_up : __count_up<_T, _N - 1, _T(_N - 1), _Is...> {};
template <class _T, _T... _Is> struct __count_up<_T, 0, _Is...> { using type = integer_sequence<_T, _Is...>; };
template <class _T, _T _N> using make_integer_sequence = typename __count_up<_T, _N>::type;
template <size_t... _Is> using index_sequence = integer_sequence<size_t, _Is...>;
template <size_t _N> using make_index_sequence = make_integer_sequence<size_t, _N>;
template <class... _Ts> using index_sequence_for = make_index_sequence<sizeof...(_Ts)>;

template <class _A, class _B> struct pair {
  using first_type = _A;
  using second_type = _B;
  _A first{};
  _B second{};

  pair() = default;
  constexpr pair(const _A& __a, const _B& __b) : first(__a), second(__b) {}
  template <class _C, class _D> constexpr pair(const pair<_C, _D>& __p) : first(__p.first), second(__p.second) {}
  friend constexpr bool operator==(const pair& __p, const pair& __q) { return __p.first == __q.first && __p.second == __q.second; }
  friend constexpr bool operator!=(const pair& __p, const pair& __q) { return !(__p == __q); }
  friend constexpr bool operator<(const pair& __p, const pair& __q) {
    return __p.first < __q.first || (!(__q.first < __p.first) && __p.second < __q.second);
  }
  friend constexpr bool operator>(const pair& __p, const pair& __q) { return __q < __p; }
};
template <class _A, class _B> constexpr pair<_A, _B> make_pair(_A __a, _B __b) { return {__a, __b}; }

// As libcu++ declared them for NVRTC before CCCL 3.2, and CuTe with it.
#if defined(__CUDACC_RTC__) && (!defined(CCCL_VERSION) || CCCL_VERSION < 3002000)
template <class...> struct tuple_size;
template <size_t, class...> struct tuple_element;
#else
template <class> struct tuple_size;
template <size_t, class> struct tuple_element;
#endif

}  // namespace std
// clang-format on
