// Warps, emulated with local memory and barriers. That is right only where the whole block arrives,
// so each use leaves a marker, and the worker refuses a kernel where it can't prove so.
#pragma once

extern "C" void __kjit_whole_block(const char* operation);

namespace __kjit {

__KJIT_INLINE int thread_rank() {
  return (int)(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
__KJIT_INLINE int block_size() { return (int)(blockDim.x * blockDim.y * blockDim.z); }
__KJIT_INLINE int lane() { return thread_rank() % 32; }
__KJIT_INLINE void sync_warp() { __syncthreads(); }

/// Gives every thread's word to all the others. The worker limits such a kernel to 1024 threads.
__KJIT_INLINE const unsigned* publish(unsigned word) {
  __shared__ unsigned words[1024];
  __syncthreads();
  words[thread_rank()] = word;
  __syncthreads();
  return words;
}

__KJIT_INLINE unsigned read_lane(unsigned word, int from) {
  const unsigned* words = publish(word);
  const int rank = thread_rank() - lane() + from;
  return rank < block_size() ? words[rank] : word;
}

__KJIT_INLINE unsigned long long vote(bool predicate) {
  const unsigned* warp = publish(predicate) + thread_rank() - lane();
  const int members = min(32, block_size() - (thread_rank() - lane()));
  unsigned votes = 0;
  for (int i = 0; i < members; ++i) votes |= warp[i] << i;
  return votes;
}

__KJIT_INLINE int count_in_block(bool predicate) {
  __kjit_whole_block("__syncthreads_count, _and or _or");
  const unsigned* words = publish(predicate);
  unsigned count = 0;
  for (int i = 0; i < block_size(); ++i) count += words[i];
  return (int)count;
}

}  // namespace __kjit

__KJIT_INLINE int __syncthreads_count(int predicate) { return __kjit::count_in_block(predicate); }
__KJIT_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__KJIT_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

#define __KJIT_LANES 32
#define __KJIT_WARP(name) __kjit_whole_block(#name)
#include "../warp.h"
