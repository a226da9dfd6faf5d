#include "factor.h"

template <class T, int N>
__global__ void scale(T* x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= N * FACTOR;
}
