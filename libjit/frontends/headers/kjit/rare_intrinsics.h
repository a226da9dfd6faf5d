// CUDA's built-in functions that few kernels use, and that would slow every compile in the prelude.
#pragma once

#include "directed_arithmetic.h"
#include "simd.h"

#ifdef KJIT_BACKEND_OPENCL
#include "spirv/special_functions.h"
#endif

// clang-format off
__KJIT_YIELDING unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned n) { return n < 32 ? __funnelshift_l(low, high, n) : low; }
__KJIT_YIELDING unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned n) { return n < 32 ? __funnelshift_r(low, high, n) : high; }
__KJIT_YIELDING unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__KJIT_YIELDING unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__KJIT_YIELDING unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
__KJIT_YIELDING float __tanhf(float x) { return tanhf(x); }
__KJIT_YIELDING double fdivide(double x, double y) { return x / y; }

/// The place of the set bit that is `offset` such bits from `base`, which counts as the first.
__KJIT_YIELDING unsigned __fns(unsigned mask, unsigned base, int offset) {
  int left = offset == 0 ? 1 : abs(offset);
  for (unsigned at = base; at < 32; at += offset > 0 ? 1 : offset < 0 ? -1 : 32) {
    if ((mask >> at & 1) != 0 && --left == 0) return at;
  }
  return ~0U;
}

#define __KJIT_CLASSIFY(suffix, T) \
  __KJIT_YIELDING int __isnan##suffix(T x) { return isnan(x); } __KJIT_YIELDING int __isinf##suffix(T x) { return isinf(x); } \
  __KJIT_YIELDING int __finite##suffix(T x) { return isfinite(x); } __KJIT_YIELDING int __signbit##suffix(T x) { return signbit(x); }
__KJIT_CLASSIFY(f, float) __KJIT_CLASSIFY(, double)

// An atomic of the whole device serves any narrower scope, and OpenCL 1.2 has no wider one.
#define __KJIT_SCOPED_ATOMIC(name, scope) \
  template <class... Arguments> __KJIT_INLINE auto name##_##scope(Arguments... arguments) { return name(arguments...); }
#define __KJIT_SCOPED_ATOMICS(scope) \
  __KJIT_SCOPED_ATOMIC(atomicAdd, scope) __KJIT_SCOPED_ATOMIC(atomicSub, scope) __KJIT_SCOPED_ATOMIC(atomicExch, scope) \
  __KJIT_SCOPED_ATOMIC(atomicMin, scope) __KJIT_SCOPED_ATOMIC(atomicMax, scope) __KJIT_SCOPED_ATOMIC(atomicCAS, scope) \
  __KJIT_SCOPED_ATOMIC(atomicAnd, scope) __KJIT_SCOPED_ATOMIC(atomicOr, scope) __KJIT_SCOPED_ATOMIC(atomicXor, scope)
#ifdef KJIT_BACKEND_OPENCL
__KJIT_SCOPED_ATOMICS(system) __KJIT_SCOPED_ATOMIC(atomicInc, system) __KJIT_SCOPED_ATOMIC(atomicDec, system)
#else
__KJIT_SCOPED_ATOMICS(block)
// HIP lacks these two, and its compare-and-swap has the scope.
#define __KJIT_SYSTEM_COUNTER(name, ...) \
  __KJIT_YIELDING unsigned name(unsigned* address, unsigned top) { \
    unsigned x = *address; \
    for (unsigned expected = ~x; expected != x;) expected = x, x = atomicCAS_system(address, x, __VA_ARGS__); \
    return x; \
  }
// The prelude's own for `long long` have the system's scope.
#define __KJIT_SIGNED_SYSTEM_ATOMIC(name) __KJIT_YIELDING long long name##_system(long long* address, long long value) { return name(address, value); }
__KJIT_SIGNED_SYSTEM_ATOMIC(atomicMin) __KJIT_SIGNED_SYSTEM_ATOMIC(atomicMax) __KJIT_SIGNED_SYSTEM_ATOMIC(atomicAnd)
__KJIT_SIGNED_SYSTEM_ATOMIC(atomicOr) __KJIT_SIGNED_SYSTEM_ATOMIC(atomicXor)
__KJIT_SYSTEM_COUNTER(atomicInc_system, x >= top ? 0 : x + 1)
__KJIT_SYSTEM_COUNTER(atomicDec_system, x == 0 || x > top ? top : x - 1)
#endif
__KJIT_YIELDING unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  const unsigned shift = ((size_t)address & 2) * 8;
  unsigned* const pair = (unsigned*)((char*)address - shift / 8);
  for (unsigned seen = *pair;;) {
    const unsigned rest = seen & ~(0xffffU << shift), wanted = rest | (unsigned)expected << shift;
    seen = atomicCAS(pair, wanted, rest | (unsigned)value << shift);
    if (seen == wanted || (unsigned short)(seen >> shift) != expected) return (unsigned short)(seen >> shift);
  }
}
__KJIT_SCOPED_ATOMIC(atomicInc, block) __KJIT_SCOPED_ATOMIC(atomicDec, block)
    // clang-format on

    namespace __kjit {
  template <int Lanes, class T>
  __KJIT_INLINE auto all_match(unsigned long long mask, T value, int* do_all) {
    const auto same = matches<Lanes>(mask, value);
    *do_all = same == ballot<Lanes>(mask, true);
    return *do_all ? (decltype(same))mask : 0;
  }

}  // namespace __kjit

#define __match_any_sync(...) (::__kjit::matches<__KJIT_LANES>(__VA_ARGS__))
#define __match_all_sync(...) (::__kjit::all_match<__KJIT_LANES>(__VA_ARGS__))
#define __uni_sync(mask, ...) \
  (int)(::__kjit::matches<__KJIT_LANES>(mask, (int)!(__VA_ARGS__)) == __KJIT_BALLOT(mask, true))
