#include <cuda_fp16.h>

#include "check.cuh"

struct Totals {
  int sum, least, most;
  unsigned bits, wrapped;
  unsigned long long wide;
  float real;
  double precise;
  __half2 halves;
};
__device__ Totals per_block[2];

__device__ void count_into(Totals& totals, int* failed_line, int one) {
  const int self = threadIdx.x;
  if (self == 0) totals = {0, 99, 0, 0, 0, 0, 0, 0, __floats2half2_rn(0, 0)};
  __syncthreads();
  atomicAdd(&totals.sum, 3 * self);
  __threadfence();
  atomicSub(&totals.sum, self);
  atomicMin(&totals.least, self - 5);
  atomicMax(&totals.most, self);
  atomicOr(&totals.bits, 1U << self % 16);
  atomicInc(&totals.wrapped, 9);
  atomicAdd(&totals.wide, 1ULL << 40);
  atomicAdd(&totals.real, 0.5f * one);
  atomicAdd(&totals.precise, 0.25);
  atomicAdd((__half*)&totals.halves + self % 2, __float2half(1 + self % 2));
  __syncthreads();
  CHECK(totals.sum == 4032 && totals.least == -5 && totals.most == 63 && totals.bits == 0xffff &&
        totals.wrapped == 4);
  CHECK(totals.wide == 1ULL << 46 && totals.real == 32 && totals.precise == 16);
  CHECK(__low2float(totals.halves) == 32 && __high2float(totals.halves) == 64);
  __syncthreads();
  if (self == 0) {
    CHECK(atomicCAS(&totals.most, 1, 2) == 63 && atomicCAS(&totals.most, 63, 7) == 63);
    CHECK(atomicExch(&totals.most, 0) == 7 && atomicExch(&totals.real, 1.0f) == 32);
  }
  __syncthreads();
}

SELF_CHECK(check) {
  __shared__ __align__(16) char memory[sizeof(Totals)];
  Totals& local = *(Totals*)memory;
  count_into(local, failed_line, one);
  count_into(per_block[blockIdx.x], failed_line, one);
  // A pointer whose address space is known only at run time.
  count_into(blockIdx.x == one ? local : per_block[0], failed_line, one);
}
