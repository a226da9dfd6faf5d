#include <cooperative_groups.h>

#include "check.cuh"

SELF_CHECK(check) {
  constexpr unsigned all = 0xffffffff;
  const int self = threadIdx.x, lane = self % warpSize, first = self - lane;
  double sum = self;
  for (int step = warpSize / 2 * one; step > 0; step /= 2) sum += __shfl_xor_sync(all, sum, step);
  CHECK(sum == 32 * first + 496);

  int strided = 0;
  for (int i = self; i < 100 * one; i += 64) ++strided;
  for (int step = 16; step > 0; step /= 2) strided += __shfl_xor_sync(all, strided, step);
  CHECK(strided == (first == 0 ? 64 : 36));

  const int third = __shfl_sync(all, self, 3), in_eight = __shfl_sync(all, self, 9, 8);
  const int below = __shfl_up_sync(all, self, 2), above = __shfl_down_sync(all, self, 2, 16);
  CHECK(third == first + 3 && in_eight == self / 8 * 8 + 1);
  CHECK(below == (lane < 2 ? self : self - 2) && above == (self % 16 > 13 ? self : self + 2));

  const unsigned votes = __ballot_sync(all, self % 4 == 0 && self < 40);
  const int any = __any_sync(all, self == 33), every = __all_sync(all, self < 40);
  CHECK(votes == (first == 0 ? 0x11111111 : 0x11) && any == (first == 32) && every == (first == 0));
  const int most = __reduce_max_sync(all, self), count = __syncthreads_count(self % 3 == 0);
  CHECK(most == first + 31 && count == 22);
  __syncwarp();

  const auto tile = cooperative_groups::tiled_partition<4>(cooperative_groups::this_thread_block());
  const int leader = tile.shfl(self, 0);
  CHECK(leader == self - tile.thread_rank());
}
