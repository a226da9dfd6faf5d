// Also <functional>.
#pragma once

#include "utility.h"

// clang-format off
namespace std {

#define __KJIT_OPERATOR(name, op) \
  template <class _T = void> struct name { constexpr auto operator()(const _T& __a, const _T& __b) const { return __a op __b; } }; \
  template <> struct name<void> { template <class _A, class _B> constexpr auto operator()(const _A& __a, const _B& __b) const { return __a op __b; } };
__KJIT_OPERATOR(plus, +) __KJIT_OPERATOR(minus, -) __KJIT_OPERATOR(multiplies, *) __KJIT_OPERATOR(divides, /)
__KJIT_OPERATOR(less, <) __KJIT_OPERATOR(greater, >) __KJIT_OPERATOR(less_equal, <=) __KJIT_OPERATOR(greater_equal, >=)
__KJIT_OPERATOR(equal_to, ==) __KJIT_OPERATOR(not_equal_to, !=) __KJIT_OPERATOR(logical_and, &&) __KJIT_OPERATOR(logical_or, ||)

template <class _T, class _Less = less<>> constexpr const _T& min(const _T& __a, const _T& __b, _Less __less = {}) { return __less(__b, __a) ? __b : __a; }
template <class _T, class _Less = less<>> constexpr const _T& max(const _T& __a, const _T& __b, _Less __less = {}) { return __less(__a, __b) ? __b : __a; }
template <class _T> constexpr const _T& clamp(const _T& __x, const _T& __low, const _T& __high) { return __x < __low ? __low : __high < __x ? __high : __x; }
template <class _T> constexpr _T min(initializer_list<_T> __list) {
  _T __best = *__list.begin();
  for (const _T& __x : __list) __best = std::min(__best, __x);
  return __best;
}
template <class _T> constexpr _T max(initializer_list<_T> __list) {
  _T __best = *__list.begin();
  for (const _T& __x : __list) __best = std::max(__best, __x);
  return __best;
}
template <class _It, class _T> constexpr void fill(_It __first, _It __last, const _T& __x) { while (__first != __last) *__first++ = __x; }
template <class _It, class _Out> constexpr _Out copy(_It __first, _It __last, _Out __out) {
  while (__first != __last) *__out++ = *__first++;
  return __out;
}

}  // namespace std
// clang-format on
