#include "check.cuh"

struct Entry {
  char tag;
  double weight;
};
__constant__ Entry entries[2] = {{'a', 1.5}, {'b', -2.25}};
__device__ int squares[4] = {0, 1, 4, 9};
extern __shared__ int dynamic[];

SELF_CHECK(check) {
  __shared__ int fixed[64];
  extern __shared__ float same_memory[];
  dynamic[threadIdx.x] = threadIdx.x;
  fixed[threadIdx.x] = -threadIdx.x;
  __syncthreads();
  CHECK(dynamic[63 - threadIdx.x] == 63 - threadIdx.x &&
        fixed[63 - threadIdx.x] + dynamic[63 - threadIdx.x] == 0);
  CHECK((void*)same_memory == (void*)dynamic);
  CHECK(entries[one].tag == 'b' && entries[one].weight == -2.25 && squares[one + 2] == 9);

  const char* word = "kjit";
  int zeros[16] = {};
  zeros[threadIdx.x % 16] = word[one];
  CHECK(zeros[threadIdx.x % 16] == 'j' && zeros[(threadIdx.x + one) % 16] == 0);
}
