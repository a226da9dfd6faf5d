#include "multiply_add.h"

template <class T, int N>
__global__ void axpy(T a, const T* x, T* y, long n) {
  const long first = (blockIdx.x * blockDim.x + threadIdx.x) * (long)N;
  for (long i = first; i < first + N && i < n; ++i) y[i] = MULTIPLY_ADD(a, x[i], y[i]);
}
