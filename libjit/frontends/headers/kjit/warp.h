// CUDA's warp functions, over two that each back end supplies in `__kjit`: `read_lane` and `vote`.
// A warp has `__KJIT_LANES` threads; `__KJIT_WARP(name)` precedes each use.
#pragma once

namespace __kjit {

enum class shuffle { index, up, down, butterfly };

template <shuffle Kind, int Lanes, class T>
__KJIT_INLINE auto shuffled(unsigned long long, T value, int by, int width = Lanes) {
  const int self = lane() % Lanes;
  const int first = self & -width;
  int from = Kind == shuffle::index  ? first + (by & (width - 1))
             : Kind == shuffle::up   ? self - by
             : Kind == shuffle::down ? self + by
                                     : self ^ by;
  if (from >= first + width || (Kind == shuffle::up && from < first)) from = self;

  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = read_lane(word, lane() - self + from);
  __builtin_memcpy(&value, words, sizeof(T));
  if constexpr (__is_integral(T)) {
    return +value;  // CUDA shuffles a small integer as an `int`.
  } else {
    return value;
  }
}

template <int Lanes>
__KJIT_INLINE auto ballot(unsigned long long mask, bool predicate) {
  if constexpr (Lanes == 64) {
    return vote(predicate) & mask;
  } else {
    return (unsigned)((vote(predicate) >> (lane() & 32)) & mask);
  }
}

template <int Lanes, class T, class Combine>
__KJIT_INLINE T reduced(unsigned long long mask, T value, Combine combine) {
  const auto members = ballot<Lanes>(mask, true);
  T result = value;
  for (int i = 0; i < Lanes; ++i) {
    const T other = shuffled<shuffle::index, Lanes>(mask, value, i);
    if ((members >> i & 1) != 0 && i != lane() % Lanes) result = combine(result, other);
  }
  return result;
}

}  // namespace __kjit

// clang-format off
#define __KJIT_SHUFFLE(name, kind, ...) (__KJIT_WARP(name), ::__kjit::shuffled<::__kjit::shuffle::kind, __KJIT_LANES>(__VA_ARGS__))
#define __KJIT_BALLOT(name, mask, ...) (__KJIT_WARP(name), ::__kjit::ballot<__KJIT_LANES>(mask, (__VA_ARGS__)))
#define __KJIT_REDUCE(name, result, ...) (__KJIT_WARP(name), ::__kjit::reduced<__KJIT_LANES>(__VA_ARGS__, [](auto __a, auto __b) { return result; }))

#define __shfl_sync(...) __KJIT_SHUFFLE(__shfl_sync, index, __VA_ARGS__)
#define __shfl_up_sync(...) __KJIT_SHUFFLE(__shfl_up_sync, up, __VA_ARGS__)
#define __shfl_down_sync(...) __KJIT_SHUFFLE(__shfl_down_sync, down, __VA_ARGS__)
#define __shfl_xor_sync(...) __KJIT_SHUFFLE(__shfl_xor_sync, butterfly, __VA_ARGS__)
#define __ballot_sync(...) __KJIT_BALLOT(__ballot_sync, __VA_ARGS__)
#define __any_sync(...) (int)(__KJIT_BALLOT(__any_sync, __VA_ARGS__) != 0)
#define __all_sync(mask, ...) (int)(__KJIT_BALLOT(__all_sync, mask, !(__VA_ARGS__)) == 0)
#define __activemask() __KJIT_BALLOT(__activemask, ~0ULL, true)
#define __syncwarp(...) (__KJIT_WARP(__syncwarp), ::__kjit::sync_warp())
#define __reduce_add_sync(...) __KJIT_REDUCE(__reduce_add_sync, __a + __b, __VA_ARGS__)
#define __reduce_min_sync(...) __KJIT_REDUCE(__reduce_min_sync, __b < __a ? __b : __a, __VA_ARGS__)
#define __reduce_max_sync(...) __KJIT_REDUCE(__reduce_max_sync, __a < __b ? __b : __a, __VA_ARGS__)
#define __reduce_and_sync(...) __KJIT_REDUCE(__reduce_and_sync, __a & __b, __VA_ARGS__)
#define __reduce_or_sync(...) __KJIT_REDUCE(__reduce_or_sync, __a | __b, __VA_ARGS__)
#define __reduce_xor_sync(...) __KJIT_REDUCE(__reduce_xor_sync, __a ^ __b, __VA_ARGS__)
// clang-format on

#include "warp_without_masks.h"
