#include "check.cuh"

// Threads that have returned don't hold up a barrier, as on a GPU.
SELF_CHECK(check) {
  __shared__ int values[64];
  const int self = threadIdx.x, count = 40 * one;
  if (self >= count) return;
  values[self] = self;
  for (int round = 0; round < 5 * one; ++round) {
    __syncthreads();
    const int next = values[(self + 1) % count];
    __syncthreads();
    values[self] = next;
  }
  CHECK(values[self] == (self + 5) % count);
}
