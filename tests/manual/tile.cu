#include <tile.h>

template <class T, class Tile>
__global__ void tile(T* x) {
  x[threadIdx.x] = x[last<Tile>];
}
