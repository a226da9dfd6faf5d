// CUDA's atomics. They become LLVM's own instructions, whose address space is inferred later.
#pragma once

namespace __kjit {

template <class T>
__KJIT_INLINE T compare_and_swap(T* address, T expected, T value) {
  return __sync_val_compare_and_swap(address, expected, value);
}

/// For what OpenCL has no instruction for. `Bits` is an integer of T's size.
template <class Bits, class T, class Change>
__KJIT_INLINE T update(T* address, Change change) {
  Bits seen = *(Bits*)address;
  for (Bits expected = ~seen; expected != seen;) {
    expected = seen;
    seen =
        compare_and_swap((Bits*)address, expected, bits_as<Bits>((T)change(bits_as<T>(expected))));
  }
  return bits_as<T>(seen);
}

}  // namespace __kjit

// clang-format off
// The `__atomic` built-ins crash clang 15 on this target, and the `__sync` ones don't.
#define __KJIT_ATOMIC(name, builtin, T) __KJIT_INLINE T name(T* address, T value) { return builtin(address, value); }
#define __KJIT_INTEGER_ATOMICS(T) \
  __KJIT_ATOMIC(atomicAdd, __sync_fetch_and_add, T) __KJIT_ATOMIC(atomicSub, __sync_fetch_and_sub, T) \
  __KJIT_ATOMIC(atomicAnd, __sync_fetch_and_and, T) __KJIT_ATOMIC(atomicOr, __sync_fetch_and_or, T) \
  __KJIT_ATOMIC(atomicXor, __sync_fetch_and_xor, T) __KJIT_ATOMIC(atomicExch, __sync_swap, T) \
  __KJIT_INLINE T atomicMin(T* address, T value) { return __kjit::update<T>(address, [=](T x) { return min(x, value); }); } \
  __KJIT_INLINE T atomicMax(T* address, T value) { return __kjit::update<T>(address, [=](T x) { return max(x, value); }); } \
  __KJIT_INLINE T atomicCAS(T* address, T expected, T value) { return __kjit::compare_and_swap(address, expected, value); }
__KJIT_INTEGER_ATOMICS(int) __KJIT_INTEGER_ATOMICS(unsigned)
__KJIT_INTEGER_ATOMICS(long long) __KJIT_INTEGER_ATOMICS(unsigned long long)

__KJIT_INLINE float atomicAdd(float* address, float value) { return __kjit::update<unsigned>(address, [=](float x) { return x + value; }); }
// A template yields to the version that sources for old cards define themselves.
template <class = void>
__KJIT_INLINE double atomicAdd(double* address, double value) { return __kjit::update<unsigned long>(address, [=](double x) { return x + value; }); }
__KJIT_INLINE float atomicExch(float* address, float value) { return __uint_as_float(atomicExch((unsigned*)address, __float_as_uint(value))); }
__KJIT_INLINE unsigned atomicInc(unsigned* address, unsigned top) { return __kjit::update<unsigned>(address, [=](unsigned x) { return x >= top ? 0 : x + 1; }); }
__KJIT_INLINE unsigned atomicDec(unsigned* address, unsigned top) { return __kjit::update<unsigned>(address, [=](unsigned x) { return x == 0 || x > top ? top : x - 1; }); }

#define __KJIT_BLOCK_ATOMIC(name) \
  template <class... Arguments> __KJIT_INLINE auto name##_block(Arguments... arguments) { return name(arguments...); }
__KJIT_BLOCK_ATOMIC(atomicAdd) __KJIT_BLOCK_ATOMIC(atomicSub) __KJIT_BLOCK_ATOMIC(atomicMin)
__KJIT_BLOCK_ATOMIC(atomicMax) __KJIT_BLOCK_ATOMIC(atomicAnd) __KJIT_BLOCK_ATOMIC(atomicOr)
__KJIT_BLOCK_ATOMIC(atomicXor) __KJIT_BLOCK_ATOMIC(atomicExch) __KJIT_BLOCK_ATOMIC(atomicCAS)
    // clang-format on
