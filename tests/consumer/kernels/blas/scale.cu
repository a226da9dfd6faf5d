#include "../common/factor.h"

template <class T>
__global__ void scale(T* x) {
  x[threadIdx.x] *= FACTOR;
}
