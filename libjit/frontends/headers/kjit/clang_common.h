// What NVRTC has built in, and both hipRTC and plain clang lack.
#pragma once

#ifndef NULL
#define NULL __null
#endif
#ifndef __KJIT_HIP_SOURCE
#define __CUDACC__ 1
#endif
#define __grid_constant__
#define __builtin_align__(n) __attribute__((aligned(n)))
#define __KJIT_INLINE __host__ __device__ inline __attribute__((always_inline))
// A template yields to a function of the same signature, from the source or a version of hipRTC.
#define __KJIT_YIELDING   \
  template <class = void> \
  __KJIT_INLINE

typedef __PTRDIFF_TYPE__ ptrdiff_t;

namespace __kjit {

template <class To, class From>
__KJIT_INLINE constexpr To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <bool>
struct only_if {};
template <>
struct only_if<true> {
  using type = int;
};

template <class Narrow>
__KJIT_INLINE Narrow saturated_to(int x) {
  constexpr int lowest = (Narrow)-1 < 0 ? -(1 << (8 * sizeof(Narrow) - 1)) : 0;
  constexpr int highest = lowest + (1 << 8 * sizeof(Narrow)) - 1;
  return (Narrow)(x < lowest ? lowest : x > highest ? highest : x);
}

}  // namespace __kjit

__KJIT_YIELDING int __dp4a(int a, int b, int sum) {
  for (int i = 0; i < 32; i += 8) sum += (signed char)(a >> i) * (signed char)(b >> i);
  return sum;
}
__KJIT_YIELDING unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int i = 0; i < 32; i += 8) sum += (a >> i & 255) * (b >> i & 255);
  return sum;
}
__KJIT_YIELDING void __nanosleep(unsigned) {}  // CUDA allows any sleep from zero up.

#define __KJIT_CACHE_HINT(load, store)                \
  template <class T>                                  \
  __KJIT_INLINE T load(const T* address) {            \
    return *address;                                  \
  }                                                   \
  template <class T, class Value>                     \
  __KJIT_INLINE void store(T* address, Value value) { \
    *address = value;                                 \
  }
__KJIT_CACHE_HINT(__ldg, __stwb)
__KJIT_CACHE_HINT(__ldcs, __stcs)
__KJIT_CACHE_HINT(__ldca, __stwt)
__KJIT_CACHE_HINT(__ldcg, __stcg)
template <class T>
__KJIT_INLINE T __ldlu(const T* address) {
  return *address;
}
/// It reads again each time.
template <class T>
__KJIT_INLINE T __ldcv(const T* address) {
  struct Bytes {
    unsigned char each[sizeof(T)];
  } bytes;
  if constexpr (__is_scalar(T)) return *(const volatile T*)address;
  for (unsigned i = 0; i < sizeof(T); ++i)
    bytes.each[i] = ((const volatile unsigned char*)address)[i];
  return __builtin_bit_cast(T, bytes);
}

// clang-format off
__KJIT_YIELDING int __hadd(int x, int y) { return (int)(((long)x + y) >> 1); }
__KJIT_YIELDING int __rhadd(int x, int y) { return (int)(((long)x + y + 1) >> 1); }
__KJIT_YIELDING unsigned __uhadd(unsigned x, unsigned y) { return (unsigned)(((long)x + y) >> 1); }
__KJIT_YIELDING unsigned __urhadd(unsigned x, unsigned y) { return (unsigned)(((long)x + y + 1) >> 1); }

#define __KJIT_NAMED_MIN_MAX(prefix, T) \
  __KJIT_YIELDING T prefix##min(T x, T y) { return y < x ? y : x; } \
  __KJIT_YIELDING T prefix##max(T x, T y) { return x < y ? y : x; }
__KJIT_NAMED_MIN_MAX(u, unsigned) __KJIT_NAMED_MIN_MAX(ll, long long) __KJIT_NAMED_MIN_MAX(ull, unsigned long long)
    // clang-format on
