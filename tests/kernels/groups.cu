#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.cuh"

namespace cg = cooperative_groups;

__device__ int sum_over(cg::thread_group group, int* scratch, int value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    group.sync();
  }
  return value;
}

__device__ const int primes[5] = {2, 3, 5, 7, 11};

SELF_CHECK(check) {
  const cg::thread_block block = cg::this_thread_block();
  const int self = block.thread_rank(), lane = self % 32;
  CHECK(cg::this_grid().thread_rank() == 64 * blockIdx.x + self && cg::this_grid().size() == 128);

  const auto warp = cg::tiled_partition<32>(block);
  const auto four = cg::tiled_partition<4>(warp);
  CHECK(warp.meta_group_size() == 2 && warp.meta_group_rank() == self / 32);
  CHECK(four.meta_group_size() == 8 && four.meta_group_rank() == lane / 4);
  CHECK(cg::reduce(warp, lane * one, cg::plus<int>()) == 496);
  CHECK(cg::reduce(four, (float)self, cg::greater<float>()) == (self | 3));
  CHECK(cg::reduce(four, self, cg::less<int>()) == (self & ~3));
  CHECK(cg::inclusive_scan(warp, lane) == lane * (lane + 1) / 2);
  CHECK(cg::exclusive_scan(four, 2 * one, cg::plus<int>()) == 2 * (lane % 4));
  CHECK(four.match_any(lane / 2) == 3U << (lane & 2) && four.ballot(lane % 2) == 0xa);

  __shared__ int scratch[64];
  const int whole = sum_over(block, scratch, one);
  const int part = sum_over(cg::tiled_partition(block, 16), scratch + (self & ~15), one);
  CHECK((self != 0 || whole == 64) && (self % 16 != 0 || part == 16));

  const auto odd = cg::binary_partition(warp, lane % 2 == 1);
  CHECK(odd.size() == 16 && odd.thread_rank() == lane / 2 && odd.shfl(lane, 3) == 6 + lane % 2);
  const auto third = cg::labeled_partition(warp, lane % 3);
  CHECK(cg::reduce(third, one, cg::plus<int>()) == (lane % 3 < 2 ? 11 : 10));
  CHECK(cg::inclusive_scan(third, one) == lane / 3 + 1);
  if (lane % 8 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    CHECK(active.size() == 4 && active.shfl_down(lane, 1) == min(lane + 8, 24));
  }

  block.sync();
  cg::memcpy_async(block, scratch, primes, sizeof primes);
  cg::wait(block);
  CHECK(scratch[self % 5] == primes[self % 5]);
}
