#include "multiply_add.h"

kernel void axpy(float a, global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = MULTIPLY_ADD(a, x[i], y[i]);
}
