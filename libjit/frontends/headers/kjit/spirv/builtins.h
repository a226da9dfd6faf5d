// Built-in functions that clang makes broken code for on this target.
#pragma once

namespace __kjit {

template <int Size>
struct word_of_size {};
template <>
struct word_of_size<4> {
  using type = unsigned;
};
template <>
struct word_of_size<8> {
  using type = unsigned long;
};

/// An atomic update, which gives the old value or the new one.
template <bool GivesNew, class T, class Value, class Change>
__KJIT_INLINE T fetch(volatile T* address, Value value, Change change) {
  const auto changed = [=](T x) { return (T)change(x, value); };
  const T old = update<typename word_of_size<sizeof(T)>::type>((T*)address, changed);
  return GivesNew ? changed(old) : old;
}

template <class T, class Value>
__KJIT_INLINE bool exchange_if(volatile T* address, T* expected, Value value) {
  using Bits = typename word_of_size<sizeof(T)>::type;
  const Bits wanted = bits_as<Bits>(*expected);
  const Bits seen = compare_and_swap((Bits*)address, wanted, bits_as<Bits>((T)value));
  *expected = bits_as<T>(seen);
  return seen == wanted;
}

void* lacking(...) __attribute__((unavailable("OpenCL has nothing like this built-in function")));

}  // namespace __kjit

// clang-format off
// GCC's atomics, and HIP's. Every order and scope is taken as the strictest.
#define __KJIT_FETCH(is_new, address, value, ...) ::__kjit::fetch<is_new>(address, value, [](auto __x, auto __y) { return __VA_ARGS__; })
#define __atomic_fetch_add(address, value, ...) __KJIT_FETCH(false, address, value, __x + __y)
#define __atomic_add_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x + __y)
#define __atomic_fetch_sub(address, value, ...) __KJIT_FETCH(false, address, value, __x - __y)
#define __atomic_sub_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x - __y)
#define __atomic_fetch_and(address, value, ...) __KJIT_FETCH(false, address, value, __x & __y)
#define __atomic_and_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x & __y)
#define __atomic_fetch_or(address, value, ...) __KJIT_FETCH(false, address, value, __x | __y)
#define __atomic_or_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x | __y)
#define __atomic_fetch_xor(address, value, ...) __KJIT_FETCH(false, address, value, __x ^ __y)
#define __atomic_xor_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x ^ __y)
#define __atomic_fetch_nand(address, value, ...) __KJIT_FETCH(false, address, value, ~(__x & __y))
#define __atomic_nand_fetch(address, value, ...) __KJIT_FETCH(true, address, value, ~(__x & __y))
#define __atomic_fetch_min(address, value, ...) __KJIT_FETCH(false, address, value, __y < __x ? __y : __x)
#define __atomic_min_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __y < __x ? __y : __x)
#define __atomic_fetch_max(address, value, ...) __KJIT_FETCH(false, address, value, __x < __y ? __y : __x)
#define __atomic_max_fetch(address, value, ...) __KJIT_FETCH(true, address, value, __x < __y ? __y : __x)
#define __atomic_exchange_n(address, value, ...) __KJIT_FETCH(false, address, value, (void)__x, __y)
#define __atomic_exchange(address, value, old, ...) (void)(*(old) = __atomic_exchange_n(address, *(value), ))
#define __atomic_store_n(...) (void)__atomic_exchange_n(__VA_ARGS__)
#define __atomic_store(address, value, ...) __atomic_store_n(address, *(value), )
#define __atomic_compare_exchange_n(address, expected, value, ...) ::__kjit::exchange_if(address, expected, value)
#define __atomic_compare_exchange(address, expected, value, ...) ::__kjit::exchange_if(address, expected, *(value))
#define __sync_lock_release(address) __atomic_store_n(address, 0, )
#define __hip_atomic_fetch_add __atomic_fetch_add
#define __hip_atomic_fetch_and __atomic_fetch_and
#define __hip_atomic_fetch_or __atomic_fetch_or
#define __hip_atomic_fetch_xor __atomic_fetch_xor
#define __hip_atomic_fetch_min __atomic_fetch_min
#define __hip_atomic_fetch_max __atomic_fetch_max
#define __hip_atomic_exchange __atomic_exchange_n
#define __hip_atomic_store __atomic_store_n
#define __hip_atomic_compare_exchange_weak __atomic_compare_exchange_n
#define __hip_atomic_compare_exchange_strong __atomic_compare_exchange_n

#define __builtin_memcpy_inline __builtin_memcpy
#define __builtin_memset_inline __builtin_memset
#define __builtin_alloca ::__kjit::lacking
#define __builtin_alloca_uninitialized ::__kjit::lacking
#define __builtin_alloca_with_align ::__kjit::lacking
#define __builtin_return_address ::__kjit::lacking
#define __builtin_frame_address ::__kjit::lacking
#define __builtin_dwarf_cfa ::__kjit::lacking
#define __builtin_eh_return ::__kjit::lacking
#define __builtin___clear_cache ::__kjit::lacking
#define __builtin_ms_va_copy ::__kjit::lacking
#define __builtin_ms_va_end ::__kjit::lacking
#define __builtin_objc_memmove_collectable ::__kjit::lacking
// clang-format on
