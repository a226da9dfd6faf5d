// Warps, emulated with local memory and barriers. A warp operation is a call of `__kjit_meet` or
// `__kjit_share`, which the worker replaces: with a barrier if the whole block provably arrives,
// and otherwise by running the kernel in rounds. It limits such a kernel to 1024 threads.
#pragma once

extern "C" void __kjit_meet(unsigned wait, unsigned mask);
/// Also gives the word to those that it meets, and returns their lanes.
extern "C" unsigned __kjit_share(unsigned wait, unsigned mask, unsigned word);

/// In place of a mask: the threads that came the same way.
#define __KJIT_CONVERGED 0x1ffffffffULL

namespace __kjit {

/// What a thread waits for. The last is a spinning thread's, which only lets the others have a
/// turn.
enum wait : unsigned { has_returned, for_block, for_mask, for_convergence, for_others };

__KJIT_INLINE int thread_rank() {
  return (int)(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}
__KJIT_INLINE int block_size() { return (int)(blockDim.x * blockDim.y * blockDim.z); }
__KJIT_INLINE int lane() { return thread_rank() % 32; }
__KJIT_INLINE int warp_size() { return min(32, block_size() - (thread_rank() - lane())); }
__KJIT_INLINE wait wait_for(unsigned long long mask) {
  return mask == __KJIT_CONVERGED ? for_convergence : for_mask;
}

/// Each thread's word. They can be read until the reader's next warp operation.
__KJIT_INLINE unsigned* shared_words() {
  __shared__ unsigned words[1024];
  return words;
}

/// The words that the threads of a warp gave to one operation.
class warp_words {
 public:
  __KJIT_INLINE warp_words(unsigned long long mask, unsigned word)
      : own_(word), met_(__kjit_share(wait_for(mask), (unsigned)mask, word)) {}

  __KJIT_INLINE unsigned long long lanes() const { return met_ & ~0U >> (32 - warp_size()); }
  __KJIT_INLINE unsigned operator[](int from) const {
    const int rank = thread_rank() - lane() + from;
    if (rank >= block_size()) return own_;
    return met_ == ~0U || (met_ >> (from & 31) & 1) != 0 ? shared_words()[rank] : 0;
  }
  /// The lanes whose word is 1, where each is 0 or 1.
  __KJIT_INLINE unsigned long long ones() const {
    const unsigned* const words = shared_words() + thread_rank() - lane();
    const unsigned kept = met_ == ~0U ? ~0U : 1;  // An absent lane's word may be anything.
    unsigned votes = 0;
    for (int i = 0, size = warp_size(); i < size; ++i) votes |= (words[i] & kept) << i;
    return votes & met_;
  }

 private:
  unsigned own_;
  unsigned met_;
};

__KJIT_INLINE unsigned long long vote(unsigned long long mask, bool predicate) {
  return warp_words(mask, predicate).ones();
}
__KJIT_INLINE void sync_warp(unsigned long long mask = ~0U) {
  __kjit_meet(wait_for(mask), (unsigned)mask);
}

__KJIT_INLINE int count_in_block(bool predicate) {
  __kjit_share(for_block, 0, predicate);
  unsigned count = 0;
  for (int i = 0; i < block_size(); ++i) count += shared_words()[i];
  return (int)count;
}

/// The lanes of a warp that go on. A `stop` is a place in the kernel, times 8, plus a `wait`.
///
/// A mask is ready when all its threads that have not returned wait with that same mask, at
/// whatever place. If none is ready, the threads that are furthest behind go: those that only wait
/// to converge, or failing that, those whose mask names a thread that will never come.
__KJIT_INLINE unsigned schedule_warp(const unsigned* stops, const unsigned* masks, int size) {
  unsigned alive = 0, masked = 0, spinning = 0, first = ~0U;
  for (int i = 0; i < size; ++i) {
    const unsigned waits = stops[i] % 8;
    alive |= (unsigned)(waits != has_returned) << i;
    masked |= (unsigned)(waits == for_mask) << i;
    spinning |= (unsigned)(waits == for_others) << i;
    if (waits == for_mask || waits == for_convergence)
      first = min(first, stops[i] | (unsigned)(waits == for_mask) << 31);
  }
  unsigned ready = 0;
  for (unsigned rest = masked; rest != 0;) {
    const unsigned mask = masks[__ffs((int)rest) - 1];
    unsigned group = 0;
    for (int i = 0; i < size; ++i) group |= (unsigned)(masks[i] == mask) << i;
    if ((mask & alive & ~(group & masked)) == 0) ready |= group & masked;
    rest &= ~group;
  }
  if (ready != 0 || first == ~0U || (first >> 31 != 0 && spinning != 0)) return ready;
  for (int i = 0; i < size; ++i) ready |= (unsigned)(stops[i] == first << 1 >> 1) << i;
  return ready;
}

}  // namespace __kjit

extern "C" __attribute__((used)) __device__ void __kjit_warp_share_in_step(unsigned word) {
  __syncthreads();
  __kjit::shared_words()[__kjit::thread_rank()] = word;
  __syncthreads();
}

/// Returns the lanes that go on. Bit 32 says whether this thread does, and bit 33 whether any of
/// the block has not returned. A barrier opens when no warp has anything else to do.
extern "C" __attribute__((used)) __device__ unsigned long __kjit_warp_end_round(unsigned place,
                                                                                unsigned waits,
                                                                                unsigned mask,
                                                                                unsigned word) {
  using namespace __kjit;
  __shared__ unsigned stops[1024], masks[1024], ready[32], any_ready, any_alive;
  const int rank = thread_rank();
  __syncthreads();
  stops[rank] = 8 * place + waits;
  masks[rank] = mask;
  shared_words()[rank] = word;
  any_ready = any_alive = 0;
  __syncthreads();
  if (waits != has_returned) any_alive = 1;
  if (waits >= for_mask) any_ready = 1;
  if (lane() == 0) ready[rank / 32] = schedule_warp(stops + rank, masks + rank, warp_size());
  __syncthreads();
  const unsigned lanes = ready[rank / 32];
  const bool goes_on = any_ready == 0 || waits == for_others || (lanes >> lane() & 1) != 0;
  return lanes | (unsigned long)goes_on << 32 | (unsigned long)any_alive << 33;
}

__KJIT_INLINE int __syncthreads_count(int predicate) { return __kjit::count_in_block(predicate); }
__KJIT_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__KJIT_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

#define __KJIT_LANES 32
#include "../warp.h"
