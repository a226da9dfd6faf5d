// Warp operations where the threads of a block, or of a warp, have gone different ways.
#include "check.cuh"

constexpr unsigned full = 0xffffffff;

__device__ int warp_sum(int value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(full, value, step);
  return value;
}

SELF_CHECK(check) {
  const int self = threadIdx.x, lane = self % 32, warp = self / 32;
  __shared__ int sums[2];

  // The usual end of a block's reduction.
  const int partial = warp_sum(self);
  if (lane == 0) sums[warp] = partial;
  __syncthreads();
  if (warp == 0) CHECK(warp_sum(lane < 2 ? sums[lane] : 0) == 63 * 64 / 2);

  // Each warp has a loop of its own length, with a barrier after it.
  int total = 0;
  for (int i = 0; i < 2 + 3 * warp * one; ++i) total += warp_sum(one);
  CHECK(total == (warp == 0 ? 64 : 160));
  CHECK(__syncthreads_count(lane < 3) == 6);

  // Partial masks: one branch, and both sides of a branch at once.
  const unsigned thirds = __ballot_sync(full, lane % 3 == 0);
  if (lane % 3 == 0) {
    CHECK(__shfl_sync(thirds, self, 30) == 32 * warp + 30 && __reduce_add_sync(thirds, one) == 11);
    CHECK(__ballot_sync(thirds, lane < 7) == 0x49 && __all_sync(thirds, lane % 3 == 0));
  } else {
    CHECK(__reduce_min_sync(~thirds, lane) == 1 && !__any_sync(~thirds, lane % 3 == 0));
  }

  // Groups of eight leave a loop one by one, and the whole warp then meets again.
  const unsigned eight = 0xffU << (lane & 24);
  double carried = lane;
  for (int i = 0; i < lane / 8 * one; ++i) carried = __shfl_sync(eight, carried, lane + 1, 8);
  CHECK(carried == (lane & 24) + (lane + lane / 8) % 8);
  CHECK(warp_sum(one) == 32);

  // An operation that some threads skip in some iterations.
  for (int i = 0; i < 3 * one; ++i) {
    CHECK(warp_sum(i) == 32 * i);
    const unsigned chosen = __ballot_sync(full, lane % 3 == i);
    if (lane % 3 == i) CHECK(__reduce_max_sync(chosen, lane) == (i < 2 ? 30 + i : 29));
  }

  int same = 0;
  CHECK(__match_any_sync(full, lane / 4) == 0xfU << (lane & 28));
  CHECK(__match_any_sync(full, (long long)(lane % 2) << 40) == 0x55555555U << lane % 2);
  CHECK(__match_all_sync(full, warp, &same) == full && same);
  CHECK(__match_all_sync(full, lane, &same) == 0 && !same);

  __shared__ int relay[64];
  if (warp == one) {
    relay[self] = lane;
    __syncwarp();
    CHECK(relay[self ^ 31] == 31 - lane);
  }

  // Threads that have returned take no part.
  if (warp == 0 || lane >= 20) return;
  CHECK(__ballot_sync(0xfffff, true) == 0xfffff &&
        __shfl_up_sync(0xfffff, lane, 1) == max(lane - 1, 0));
}
