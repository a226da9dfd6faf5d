// CUDA's intrinsics. The fast approximations are given in full precision.
#pragma once

// clang-format off
namespace __kjit {

__KJIT_PURE unsigned count_ones(unsigned) __asm__("_Z8popcountj");
__KJIT_PURE unsigned long count_ones(unsigned long) __asm__("_Z8popcountm");
__KJIT_PURE unsigned leading_zeros(unsigned) __asm__("_Z3clzj");
__KJIT_PURE unsigned long leading_zeros(unsigned long) __asm__("_Z3clzm");
__KJIT_PURE long high_product(long, long) __asm__("_Z6mul_hill");
__KJIT_PURE unsigned long high_product(unsigned long, unsigned long) __asm__("_Z6mul_himm");

/// As NVIDIA's hardware converts: it saturates, and NaN gives 0, or the top bit for wide operands.
template <class Integer, class Real>
__KJIT_INLINE Integer saturated(Real x) {
  constexpr Integer top_bit = (Integer)(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer lowest = (Integer)-1 < 0 ? top_bit : 0;
  constexpr Integer highest = ~lowest;
  if (isnan(x)) return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
  return x <= (Real)lowest ? lowest : x >= (Real)highest ? highest : (Integer)x;
}

}  // namespace __kjit

__KJIT_INLINE int __popc(unsigned x) { return (int)__kjit::count_ones(x); }
__KJIT_INLINE int __popcll(unsigned long long x) { return (int)__kjit::count_ones((unsigned long)x); }
__KJIT_INLINE int __clz(int x) { return (int)__kjit::leading_zeros((unsigned)x); }
__KJIT_INLINE int __clzll(long long x) { return (int)__kjit::leading_zeros((unsigned long)x); }
__KJIT_INLINE int __ffs(int x) { return 32 - __clz((int)((unsigned)x & -(unsigned)x)); }
__KJIT_INLINE int __ffsll(long long x) { return 64 - __clzll((long long)((unsigned long)x & -(unsigned long)x)); }
__KJIT_INLINE unsigned __brev(unsigned x) {
  for (unsigned shift = 16, mask = 0xffff; shift > 0; shift /= 2, mask ^= mask << shift) {
    x = (x >> shift & mask) | (x & mask) << shift;
  }
  return x;
}
__KJIT_INLINE unsigned long long __brevll(unsigned long long x) { return (unsigned long long)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32)); }
__KJIT_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const unsigned long bytes = (unsigned long)y << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}
__KJIT_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return (unsigned)(((unsigned long)high << 32 | low) << (n & 31) >> 32); }
__KJIT_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return (unsigned)(((unsigned long)high << 32 | low) >> (n & 31)); }
__KJIT_INLINE int __mulhi(int x, int y) { return (int)((long)x * y >> 32); }
__KJIT_INLINE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned)((unsigned long)x * y >> 32); }
__KJIT_INLINE long long __mul64hi(long long x, long long y) { return __kjit::high_product((long)x, (long)y); }
__KJIT_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __kjit::high_product((unsigned long)x, (unsigned long)y); }
__KJIT_INLINE int __mul24(int x, int y) { return (int)((unsigned)((int)((unsigned)x << 8) >> 8) * (unsigned)((int)((unsigned)y << 8) >> 8)); }
__KJIT_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__KJIT_INLINE unsigned __sad(int x, int y, unsigned z) { return (unsigned)max(x, y) - (unsigned)min(x, y) + z; }
__KJIT_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) { return max(x, y) - min(x, y) + z; }

__KJIT_INLINE int __float_as_int(float x) { return __kjit::bits_as<int>(x); }
__KJIT_INLINE unsigned __float_as_uint(float x) { return __kjit::bits_as<unsigned>(x); }
__KJIT_INLINE float __int_as_float(int x) { return __kjit::bits_as<float>(x); }
__KJIT_INLINE float __uint_as_float(unsigned x) { return __kjit::bits_as<float>(x); }
__KJIT_INLINE long long __double_as_longlong(double x) { return __kjit::bits_as<long long>(x); }
__KJIT_INLINE double __longlong_as_double(long long x) { return __kjit::bits_as<double>(x); }
__KJIT_INLINE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__KJIT_INLINE int __double2loint(double x) { return (int)__double_as_longlong(x); }
__KJIT_INLINE double __hiloint2double(int high, int low) { return __kjit::bits_as<double>((unsigned long)high << 32 | (unsigned)low); }
__KJIT_INLINE float __double2float_rn(double x) { return (float)x; }

#define __KJIT_CONVERSIONS(Real, name, Integer) \
  __KJIT_INLINE Integer __##Real##2##name##_rn(Real x) { return __kjit::saturated<Integer>(rint(x)); } \
  __KJIT_INLINE Integer __##Real##2##name##_rz(Real x) { return __kjit::saturated<Integer>(x); } \
  __KJIT_INLINE Integer __##Real##2##name##_ru(Real x) { return __kjit::saturated<Integer>(ceil(x)); } \
  __KJIT_INLINE Integer __##Real##2##name##_rd(Real x) { return __kjit::saturated<Integer>(floor(x)); } \
  __KJIT_INLINE Real __##name##2##Real##_rn(Integer x) { return (Real)x; }
// Contraction stays within one expression, so these are never fused.
#define __KJIT_ROUNDED(Real, letter) \
  __KJIT_CONVERSIONS(Real, int, int) __KJIT_CONVERSIONS(Real, uint, unsigned) \
  __KJIT_CONVERSIONS(Real, ll, long long) __KJIT_CONVERSIONS(Real, ull, unsigned long long) \
  __KJIT_INLINE Real __##letter##add_rn(Real x, Real y) { return x + y; } \
  __KJIT_INLINE Real __##letter##sub_rn(Real x, Real y) { return x - y; } \
  __KJIT_INLINE Real __##letter##mul_rn(Real x, Real y) { return x * y; } \
  __KJIT_INLINE Real __##letter##div_rn(Real x, Real y) { return x / y; } \
  __KJIT_INLINE Real __##letter##rcp_rn(Real x) { return 1 / x; } \
  __KJIT_INLINE Real __##letter##sqrt_rn(Real x) { return sqrt(x); }
__KJIT_ROUNDED(float, f)
__KJIT_ROUNDED(double, d)

__KJIT_INLINE float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
__KJIT_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
__KJIT_INLINE float __frsqrt_rn(float x) { return rsqrt(x); }
__KJIT_INLINE float __saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }
__KJIT_INLINE float __fdividef(float x, float y) { return x / y; }
__KJIT_INLINE float __powf(float x, float y) { return pow(x, y); }
__KJIT_INLINE void __sincosf(float x, float* s, float* c) { sincos(x, s, c); }
#define __KJIT_FAST(name) __KJIT_INLINE float __##name##f(float x) { return name(x); }
__KJIT_FAST(sin) __KJIT_FAST(cos) __KJIT_FAST(tan) __KJIT_FAST(tanh) __KJIT_FAST(exp)
__KJIT_FAST(exp10) __KJIT_FAST(log) __KJIT_FAST(log2) __KJIT_FAST(log10)
    // clang-format on
