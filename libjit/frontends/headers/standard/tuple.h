#pragma once

#include "utility.h"

// clang-format off
namespace std {

template <size_t _I, class _T> struct __tuple_item { _T __value; };
template <class _Indices, class... _Ts> struct __tuple_items;
template <size_t... _Is, class... _Ts> struct __tuple_items<index_sequence<_Is...>, _Ts...> : __tuple_item<_Is, _Ts>... {
  __tuple_items() = default;
  template <class... _As> constexpr __tuple_items(int, _As&&... __as) : __tuple_item<_Is, _Ts>{static_cast<_Ts>(std::forward<_As>(__as))}... {}
  template <class... _Us> constexpr __tuple_items(const __tuple_items<index_sequence<_Is...>, _Us...>& __other)
      : __tuple_items(0, __other.__tuple_item<_Is, _Us>::__value...) {}
  template <class... _Us> constexpr void __assign(const __tuple_items<index_sequence<_Is...>, _Us...>& __other) {
    ((__tuple_item<_Is, _Ts>::__value = __other.__tuple_item<_Is, _Us>::__value), ...);
  }
  /// Negative, zero or positive, by the first items that differ.
  template <class... _Us> constexpr int __compare(const __tuple_items<index_sequence<_Is...>, _Us...>& __other) const {
    int __order = 0;
    ((__order = __order != 0 ? __order : (__other.__tuple_item<_Is, _Us>::__value < __tuple_item<_Is, _Ts>::__value) -
                                         (__tuple_item<_Is, _Ts>::__value < __other.__tuple_item<_Is, _Us>::__value)), ...);
    return __order;
  }
  template <class... _Us> constexpr bool __equals(const __tuple_items<index_sequence<_Is...>, _Us...>& __other) const {
    return ((__tuple_item<_Is, _Ts>::__value == __other.__tuple_item<_Is, _Us>::__value) && ...);
  }
};

template <class... _Ts> struct tuple : __tuple_items<index_sequence_for<_Ts...>, _Ts...> {
  using __items = __tuple_items<index_sequence_for<_Ts...>, _Ts...>;
  constexpr tuple() : __items() {}
  tuple(const tuple&) = default;
  template <class... _As, enable_if_t<(is_constructible_v<_Ts, _As&&> && ...), int> = 0>
  constexpr tuple(_As&&... __as) : __items(0, std::forward<_As>(__as)...) {}
  template <class... _Us, enable_if_t<(is_constructible_v<_Ts, const _Us&> && ...), int> = 0>
  constexpr tuple(const tuple<_Us...>& __other) : __items(static_cast<const typename tuple<_Us...>::__items&>(__other)) {}
  template <class _A, class _B> constexpr tuple(const pair<_A, _B>& __p) : __items(0, __p.first, __p.second) {}

  constexpr tuple& operator=(const tuple& __other) { return this->__assign(__other), *this; }
  template <class... _Us> constexpr tuple& operator=(const tuple<_Us...>& __other) { return this->__assign(__other), *this; }
  template <class _A, class _B> constexpr tuple& operator=(const pair<_A, _B>& __p) { return *this = tuple<_A, _B>(__p); }
};
#if __cplusplus >= 201703L
template <class... _Ts> tuple(_Ts...) -> tuple<_Ts...>;
#endif

#define __KJIT_TUPLE_ORDER(op, ...) \
  template <class... _Ts, class... _Us> constexpr bool operator op(const tuple<_Ts...>& __a, const tuple<_Us...>& __b) { return __VA_ARGS__; }
__KJIT_TUPLE_ORDER(==, __a.__equals(__b)) __KJIT_TUPLE_ORDER(!=, !__a.__equals(__b))
__KJIT_TUPLE_ORDER(<, __a.__compare(__b) < 0) __KJIT_TUPLE_ORDER(<=, __a.__compare(__b) <= 0)
__KJIT_TUPLE_ORDER(>, __a.__compare(__b) > 0) __KJIT_TUPLE_ORDER(>=, __a.__compare(__b) >= 0)

// An item is found by its index or its type, as the one base that has it.
template <size_t _I, class _T> constexpr _T& get(__tuple_item<_I, _T>& __item) noexcept { return __item.__value; }
template <size_t _I, class _T> constexpr const _T& get(const __tuple_item<_I, _T>& __item) noexcept { return __item.__value; }
template <size_t _I, class _T> constexpr _T&& get(__tuple_item<_I, _T>&& __item) noexcept { return static_cast<_T&&>(__item.__value); }
template <class _T, size_t _I> constexpr _T& get(__tuple_item<_I, _T>& __item) noexcept { return __item.__value; }
template <class _T, size_t _I> constexpr const _T& get(const __tuple_item<_I, _T>& __item) noexcept { return __item.__value; }
template <size_t _I, class _T> type_identity<_T> __type_at(const __tuple_item<_I, _T>*);

template <class... _Ts> struct tuple_size<tuple<_Ts...>> : integral_constant<size_t, sizeof...(_Ts)> {};
template <class... _Ts> struct tuple_size<const tuple<_Ts...>> : integral_constant<size_t, sizeof...(_Ts)> {};
template <size_t _I, class... _Ts> struct tuple_element<_I, tuple<_Ts...>> : decltype(std::__type_at<_I>((tuple<_Ts...>*)nullptr)) {};
template <size_t _I, class... _Ts> struct tuple_element<_I, const tuple<_Ts...>> : tuple_element<_I, tuple<const _Ts...>> {};
template <class _T> constexpr size_t tuple_size_v = tuple_size<_T>::value;
template <size_t _I, class _T> using tuple_element_t = typename tuple_element<_I, _T>::type;

struct __ignored { template <class _T> constexpr const __ignored& operator=(const _T&) const { return *this; } };
__device__ constexpr __ignored ignore{};

template <class... _Ts> constexpr tuple<decay_t<_Ts>...> make_tuple(_Ts&&... __xs) { return tuple<decay_t<_Ts>...>(std::forward<_Ts>(__xs)...); }
template <class... _Ts> constexpr tuple<_Ts&...> tie(_Ts&... __xs) { return tuple<_Ts&...>(__xs...); }
template <class... _Ts> constexpr tuple<_Ts&&...> forward_as_tuple(_Ts&&... __xs) { return tuple<_Ts&&...>(std::forward<_Ts>(__xs)...); }

template <class _F, class _Tuple, size_t... _Is>
constexpr decltype(auto) __apply(_F&& __f, _Tuple&& __t, index_sequence<_Is...>) { return __f(get<_Is>(std::forward<_Tuple>(__t))...); }
template <class _F, class _Tuple> constexpr decltype(auto) apply(_F&& __f, _Tuple&& __t) {
  return std::__apply(__f, std::forward<_Tuple>(__t), make_index_sequence<tuple_size_v<remove_cvref_t<_Tuple>>>());
}

template <class... _Ts> constexpr tuple<_Ts...> tuple_cat(const tuple<_Ts...>& __t) { return __t; }
template <class... _Ts, class... _Us, class... _Rest>
constexpr auto tuple_cat(const tuple<_Ts...>& __a, const tuple<_Us...>& __b, const _Rest&... __rest) {
  const auto __joined = [&](auto&... __xs) { return std::apply([&](auto&... __ys) { return tuple<_Ts..., _Us...>(__xs..., __ys...); }, __b); };
  return tuple_cat(std::apply(__joined, __a), __rest...);
}

}  // namespace std
// clang-format on
