#pragma once

#include "stddef.h"

// clang-format off
namespace std {

template <class _T, _T _V> struct integral_constant {
  using value_type = _T;
  using type = integral_constant;
  static constexpr _T value = _V;
  constexpr operator _T() const noexcept { return _V; }
  constexpr _T operator()() const noexcept { return _V; }
};
template <bool _V> using bool_constant = integral_constant<bool, _V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;
template <class _T> struct type_identity { using type = _T; };

template <bool, class _T = void> struct enable_if {};
template <class _T> struct enable_if<true, _T> { using type = _T; };
template <bool _If, class _T = void> using enable_if_t = typename enable_if<_If, _T>::type;
template <bool, class _T, class> struct conditional { using type = _T; };
template <class _T, class _F> struct conditional<false, _T, _F> { using type = _F; };
template <bool _If, class _T, class _F> using conditional_t = typename conditional<_If, _T, _F>::type;

#define __KJIT_TRANSFORM(name, ...) \
  template <class _T> struct name { using type = __VA_ARGS__; }; \
  template <class _T> using name##_t = typename name<_T>::type;
#define __KJIT_CASE(name, pattern, ...) template <class _T> struct name<pattern> { using type = __VA_ARGS__; };
#define __KJIT_TRAIT(name, ...) \
  template <class _T> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class _T> constexpr bool name##_v = name<_T>::value;
#define __KJIT_RELATION(name, ...) \
  template <class _T, class _U> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class _T, class _U> constexpr bool name##_v = name<_T, _U>::value;

__KJIT_TRANSFORM(remove_const, _T) __KJIT_CASE(remove_const, const _T, _T)
__KJIT_TRANSFORM(remove_volatile, _T) __KJIT_CASE(remove_volatile, volatile _T, _T)
__KJIT_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<_T>>)
__KJIT_TRANSFORM(remove_reference, _T) __KJIT_CASE(remove_reference, _T&, _T) __KJIT_CASE(remove_reference, _T&&, _T)
__KJIT_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
__KJIT_TRANSFORM(remove_pointer, _T) __KJIT_CASE(remove_pointer, _T*, _T) __KJIT_CASE(remove_pointer, _T* const, _T)
__KJIT_TRANSFORM(remove_extent, _T) __KJIT_CASE(remove_extent, _T[], _T)
template <class _T, size_t _N> struct remove_extent<_T[_N]> { using type = _T; };
__KJIT_TRANSFORM(add_const, const _T)
__KJIT_TRANSFORM(add_pointer, remove_reference_t<_T>*)
__KJIT_TRANSFORM(add_lvalue_reference, _T&)
__KJIT_TRANSFORM(add_rvalue_reference, _T&&)
__KJIT_TRANSFORM(underlying_type, __underlying_type(_T))
template <class _T> _T&& declval() noexcept;

__KJIT_RELATION(is_same, false)
template <class _T> struct is_same<_T, _T> : true_type {};

template <class...> struct conjunction : true_type {};
template <class _T, class... _Rest> struct conjunction<_T, _Rest...> : conditional_t<bool(_T::value), conjunction<_Rest...>, false_type> {};
template <class...> struct disjunction : false_type {};
template <class _T, class... _Rest> struct disjunction<_T, _Rest...> : conditional_t<bool(_T::value), true_type, disjunction<_Rest...>> {};
template <class... _Ts> constexpr bool conjunction_v = conjunction<_Ts...>::value;
template <class... _Ts> constexpr bool disjunction_v = disjunction<_Ts...>::value;
__KJIT_TRAIT(negation, !_T::value)
template <class _T, class... _Ts> constexpr bool __is_one_of = disjunction_v<is_same<remove_cv_t<_T>, _Ts>...>;

__KJIT_TRAIT(is_void, __is_one_of<_T, void>)
__KJIT_TRAIT(is_null_pointer, __is_one_of<_T, nullptr_t>)
__KJIT_TRAIT(is_integral, __is_one_of<_T, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t, short,
                                      unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long>)
__KJIT_TRAIT(is_floating_point, __is_one_of<_T, float, double, long double>)
__KJIT_TRAIT(is_arithmetic, is_integral_v<_T> || is_floating_point_v<_T>)
__KJIT_TRAIT(is_fundamental, is_arithmetic_v<_T> || is_void_v<_T> || is_null_pointer_v<_T>)
__KJIT_TRAIT(is_signed, conditional_t<is_arithmetic_v<_T>, _T, bool>(-1) < conditional_t<is_arithmetic_v<_T>, _T, bool>(0))
__KJIT_TRAIT(is_unsigned, is_arithmetic_v<_T> && !is_signed_v<_T>)
__KJIT_TRAIT(is_const, !is_same_v<_T, remove_const_t<_T>>)
__KJIT_TRAIT(is_volatile, !is_same_v<_T, remove_volatile_t<_T>>)
__KJIT_TRAIT(is_pointer, !is_same_v<remove_cv_t<_T>, remove_pointer_t<remove_cv_t<_T>>>)
__KJIT_TRAIT(is_array, !is_same_v<_T, remove_extent_t<_T>>)
__KJIT_TRAIT(is_reference, !is_same_v<_T, remove_reference_t<_T>>)
__KJIT_TRAIT(is_lvalue_reference, false)
template <class _T> struct is_lvalue_reference<_T&> : true_type {};
__KJIT_TRAIT(is_rvalue_reference, is_reference_v<_T> && !is_lvalue_reference_v<_T>)
__KJIT_TRAIT(is_function, !is_const_v<const _T> && !is_reference_v<_T>)
__KJIT_TRAIT(is_enum, __is_enum(_T)) __KJIT_TRAIT(is_class, __is_class(_T)) __KJIT_TRAIT(is_union, __is_union(_T))
__KJIT_TRAIT(is_empty, __is_empty(_T)) __KJIT_TRAIT(is_trivial, __is_trivial(_T))
__KJIT_TRAIT(is_trivially_copyable, __is_trivially_copyable(_T))
__KJIT_TRAIT(is_standard_layout, __is_standard_layout(_T))
__KJIT_TRAIT(is_scalar, is_arithmetic_v<_T> || is_enum_v<_T> || is_pointer_v<_T> || is_null_pointer_v<_T>)
__KJIT_TRAIT(is_default_constructible, __is_constructible(_T))
__KJIT_TRAIT(is_copy_constructible, __is_constructible(_T, const _T&))
__KJIT_RELATION(is_base_of, __is_base_of(_T, _U))
__KJIT_RELATION(is_convertible, __is_convertible_to(_T, _U))
__KJIT_RELATION(is_assignable, __is_assignable(_T, _U))
template <class _T, class... _As> struct is_constructible : bool_constant<__is_constructible(_T, _As...)> {};
template <class _T, class... _As> constexpr bool is_constructible_v = is_constructible<_T, _As...>::value;
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};
template <class _T> constexpr size_t alignment_of_v = alignof(_T);

template <class _T> using __decayed = conditional_t<is_array_v<_T> || is_function_v<_T>, remove_extent_t<_T>*, remove_cv_t<_T>>;
__KJIT_TRANSFORM(decay, __decayed<remove_reference_t<_T>>)

template <class _T, class _Char, class _Short, class _Int, class _Long, class _LongLong>
using __same_size = conditional_t<sizeof(_T) == 1, _Char, conditional_t<sizeof(_T) == 2, _Short,
                    conditional_t<sizeof(_T) == 4, _Int, conditional_t<__is_one_of<_T, long, unsigned long>, _Long, _LongLong>>>>;
__KJIT_TRANSFORM(make_signed, __same_size<_T, signed char, short, int, long, long long>)
__KJIT_TRANSFORM(make_unsigned, __same_size<_T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
__KJIT_CASE(make_signed, const _T, const make_signed_t<_T>) __KJIT_CASE(make_unsigned, const _T, const make_unsigned_t<_T>)

template <class...> struct common_type {};
template <class... _Ts> using common_type_t = typename common_type<_Ts...>::type;
template <class _T> struct common_type<_T> { using type = decay_t<_T>; };
template <class _T, class _U, class... _Rest>
struct common_type<_T, _U, _Rest...> : common_type<decltype(true ? declval<_T>() : declval<_U>()), _Rest...> {};
template <class _F, class... _As> struct invoke_result { using type = decltype(declval<_F>()(declval<_As>()...)); };
template <class _F, class... _As> using invoke_result_t = typename invoke_result<_F, _As...>::type;

}  // namespace std
// clang-format on
