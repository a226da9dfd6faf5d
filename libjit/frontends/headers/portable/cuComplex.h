#pragma once

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

// clang-format off
// The quotient scales by the divisor's size, so that its square doesn't overflow.
#define __KJIT_CU_COMPLEX(Complex, Real, f) \
  __KJIT_INLINE Complex make_##Complex(Real __x, Real __y) { return make_##Real##2(__x, __y); } \
  __KJIT_INLINE Real cuCreal##f(Complex __z) { return __z.x; } \
  __KJIT_INLINE Real cuCimag##f(Complex __z) { return __z.y; } \
  __KJIT_INLINE Real cuCabs##f(Complex __z) { return hypot##f(__z.x, __z.y); } \
  __KJIT_INLINE Complex cuConj##f(Complex __z) { return make_##Complex(__z.x, -__z.y); } \
  __KJIT_INLINE Complex cuCadd##f(Complex __a, Complex __b) { return make_##Complex(__a.x + __b.x, __a.y + __b.y); } \
  __KJIT_INLINE Complex cuCsub##f(Complex __a, Complex __b) { return make_##Complex(__a.x - __b.x, __a.y - __b.y); } \
  __KJIT_INLINE Complex cuCmul##f(Complex __a, Complex __b) { return make_##Complex(__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x); } \
  __KJIT_INLINE Complex cuCfma##f(Complex __a, Complex __b, Complex __c) { return cuCadd##f(cuCmul##f(__a, __b), __c); } \
  __KJIT_INLINE Complex cuCdiv##f(Complex __a, Complex __b) { \
    const Real __size = fabs##f(__b.x) + fabs##f(__b.y), __x = __b.x / __size, __y = __b.y / __size; \
    const Complex __top = cuCmul##f(make_##Complex(__a.x / __size, __a.y / __size), make_##Complex(__x, -__y)); \
    return make_##Complex(__top.x / (__x * __x + __y * __y), __top.y / (__x * __x + __y * __y)); \
  }
__KJIT_CU_COMPLEX(cuFloatComplex, float, f)
__KJIT_CU_COMPLEX(cuDoubleComplex, double, )

__KJIT_INLINE cuComplex make_cuComplex(float __x, float __y) { return make_float2(__x, __y); }
__KJIT_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex __z) { return make_double2(__z.x, __z.y); }
__KJIT_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex __z) { return make_float2((float)__z.x, (float)__z.y); }
// clang-format on
