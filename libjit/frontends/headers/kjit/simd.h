// The intrinsics that take a word as four bytes or two halves, and NVIDIA's DPX family.
#pragma once

namespace __kjit {

/// `f` gets each pair of lanes as `int`s, and its results are cut to a lane's width.
template <class Lane, class F>
__KJIT_INLINE unsigned each_lane(unsigned a, unsigned b, F f) {
  constexpr int bits = 8 * sizeof(Lane);
  unsigned result = 0;
  for (int at = 0; at < 32; at += bits) {
    result |= ((unsigned)f((int)(Lane)(a >> at), (int)(Lane)(b >> at)) & ~0U >> (32 - bits)) << at;
  }
  return result;
}

template <class Lane>
__KJIT_INLINE unsigned sum_of_lanes(unsigned a) {
  unsigned sum = 0;
  for (int at = 0; at < 32; at += 8 * sizeof(Lane)) sum += (Lane)(a >> at);
  return sum;
}

}  // namespace __kjit

// clang-format off
#define __KJIT_LANEWISE(name, Lane, ...) \
  __KJIT_YIELDING unsigned name(unsigned a, unsigned b) { return __kjit::each_lane<Lane>(a, b, [](int x, int y) { return __VA_ARGS__; }); }
#define __KJIT_LANEWISE_UNARY(name, Lane, ...) \
  __KJIT_YIELDING unsigned name(unsigned a) { return __kjit::each_lane<Lane>(a, 0, [](int x, int) { return __VA_ARGS__; }); }
#define __KJIT_LANE_COMPARISON(name, Lane, op) \
  __KJIT_LANEWISE(__vset##name, Lane, x op y) __KJIT_LANEWISE(__vcmp##name, Lane, -(x op y))
#define __KJIT_LANES_OF_ONE_SIGN(n, sign, Lane, Unsigned) \
  __KJIT_LANEWISE(__vadd##sign##s##n, Lane, __kjit::saturated_to<Lane>(x + y)) \
  __KJIT_LANEWISE(__vsub##sign##s##n, Lane, __kjit::saturated_to<Lane>(x - y)) \
  __KJIT_LANEWISE(__vavg##sign##n, Lane, (x + y + (x + y >= 0)) >> 1) \
  __KJIT_LANEWISE(__vabsdiff##sign##n, Lane, abs(x - y)) \
  __KJIT_LANEWISE(__vmax##sign##n, Lane, max(x, y)) __KJIT_LANEWISE(__vmin##sign##n, Lane, min(x, y)) \
  __KJIT_LANE_COMPARISON(ge##sign##n, Lane, >=) __KJIT_LANE_COMPARISON(gt##sign##n, Lane, >) \
  __KJIT_LANE_COMPARISON(le##sign##n, Lane, <=) __KJIT_LANE_COMPARISON(lt##sign##n, Lane, <) \
  __KJIT_YIELDING unsigned __vsad##sign##n(unsigned a, unsigned b) { return __kjit::sum_of_lanes<Unsigned>(__vabsdiff##sign##n(a, b)); }
#define __KJIT_SIMD(n, Signed, Unsigned) \
  __KJIT_LANES_OF_ONE_SIGN(n, s, Signed, Unsigned) __KJIT_LANES_OF_ONE_SIGN(n, u, Unsigned, Unsigned) \
  __KJIT_LANEWISE(__vadd##n, Unsigned, x + y) __KJIT_LANEWISE(__vsub##n, Unsigned, x - y) \
  __KJIT_LANEWISE(__vhaddu##n, Unsigned, (x + y) >> 1) \
  __KJIT_LANE_COMPARISON(eq##n, Unsigned, ==) __KJIT_LANE_COMPARISON(ne##n, Unsigned, !=) \
  __KJIT_LANEWISE_UNARY(__vabs##n, Signed, abs(x)) __KJIT_LANEWISE_UNARY(__vabsss##n, Signed, __kjit::saturated_to<Signed>(abs(x))) \
  __KJIT_LANEWISE_UNARY(__vneg##n, Signed, -x) __KJIT_LANEWISE_UNARY(__vnegss##n, Signed, __kjit::saturated_to<Signed>(-x))
__KJIT_SIMD(2, short, unsigned short)
__KJIT_SIMD(4, signed char, unsigned char)

// `best` is `min` or `max`, and `op` holds where it picks its first operand.
#define __KJIT_DPX(best, type, T, pick, add) \
  __KJIT_YIELDING T __vi##best##3_##type(T a, T b, T c) { return pick(pick(a, b), c); } \
  __KJIT_YIELDING T __viadd##best##_##type(T a, T b, T c) { return pick((T)add(a, b), c); }
#define __KJIT_DPX_RELU(best, type, T, pick, larger) \
  __KJIT_YIELDING T __vi##best##_##type##_relu(T a, T b) { return larger(pick(a, b), (T)0); } \
  __KJIT_YIELDING T __vi##best##3_##type##_relu(T a, T b, T c) { return larger(__vi##best##3_##type(a, b, c), (T)0); } \
  __KJIT_YIELDING T __viadd##best##_##type##_relu(T a, T b, T c) { return larger(__viadd##best##_##type(a, b, c), (T)0); }
#define __KJIT_WRAPPING_SUM(a, b) ((unsigned)(a) + (unsigned)(b))
#define __KJIT_DPX_OF_ONE_SIGN(best, op, sign, T, Half) \
  __KJIT_DPX(best, sign##32, T, best, __KJIT_WRAPPING_SUM) __KJIT_DPX(best, sign##16x2, unsigned, __v##best##sign##2, __vadd2) \
  __KJIT_YIELDING T __vib##best##_##sign##32(T a, T b, bool* is_first) { return *is_first = a op b, best(a, b); } \
  __KJIT_YIELDING unsigned __vib##best##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    return *high = (Half)(a >> 16) op (Half)(b >> 16), *low = (Half)a op (Half)b, __v##best##sign##2(a, b); \
  }
#define __KJIT_DPX_FAMILY(best, op) \
  __KJIT_DPX_OF_ONE_SIGN(best, op, s, int, short) __KJIT_DPX_OF_ONE_SIGN(best, op, u, unsigned, unsigned short) \
  __KJIT_DPX_RELU(best, s32, int, best, max) __KJIT_DPX_RELU(best, s16x2, unsigned, __v##best##s2, __vmaxs2)
__KJIT_DPX_FAMILY(max, >=)
__KJIT_DPX_FAMILY(min, <=)

#define __KJIT_DOT_PRODUCTS(T, Half, Byte, Halves, Bytes) \
  __KJIT_YIELDING T __dp2a_lo(T a, T b, T sum) { return sum + (Half)a * (Byte)b + (Half)(a >> 16) * (Byte)(b >> 8); } \
  __KJIT_YIELDING T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, (T)(b >> 16), sum); } \
  __KJIT_YIELDING T __dp2a_lo(Halves a, Bytes b, T sum) { return sum + a.x * (Byte)b.x + a.y * (Byte)b.y; } \
  __KJIT_YIELDING T __dp2a_hi(Halves a, Bytes b, T sum) { return sum + a.x * (Byte)b.z + a.y * (Byte)b.w; } \
  __KJIT_YIELDING T __dp4a(Bytes a, Bytes b, T sum) { return sum + (Byte)a.x * (Byte)b.x + (Byte)a.y * (Byte)b.y + (Byte)a.z * (Byte)b.z + (Byte)a.w * (Byte)b.w; }
__KJIT_DOT_PRODUCTS(int, short, signed char, short2, char4)
__KJIT_DOT_PRODUCTS(unsigned, unsigned short, unsigned char, ushort2, uchar4)
// clang-format on
