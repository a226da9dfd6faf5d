// CUDA's warp functions, over what each back end supplies in `__kjit`: `warp_words`, `vote` and
// `sync_warp`. A warp has `__KJIT_LANES` threads.
#pragma once

namespace __kjit {

enum class shuffle { index, up, down, butterfly };

template <shuffle Kind, int Lanes, class T>
__KJIT_INLINE auto shuffled(unsigned long long mask, T value, int by, int width = Lanes) {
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
  for (unsigned& word : words) word = warp_words(mask, word)[lane() - self + from];
  __builtin_memcpy(&value, words, sizeof(T));
  if constexpr (__is_integral(T)) {
    return +value;  // CUDA shuffles a small integer as an `int`.
  } else {
    return value;
  }
}

/// Of a wavefront's lanes, those that are in this thread's warp and in the mask.
template <int Lanes>
__KJIT_INLINE auto within(unsigned long long mask, unsigned long long lanes) {
  if constexpr (Lanes == 64) {
    return lanes & mask;
  } else {
    return (unsigned)((lanes >> (lane() & 32)) & mask);
  }
}

template <int Lanes>
__KJIT_INLINE auto ballot(unsigned long long mask, bool predicate) {
  return within<Lanes>(mask, vote(mask, predicate));
}

/// Calls `visit(lane, value)` for each thread that takes part.
template <int Lanes, class T, class Visit>
__KJIT_INLINE void for_each_lane(unsigned long long mask, T value, Visit visit) {
  if constexpr (sizeof(T) == 4) {
    const warp_words words(mask, bits_as<unsigned>(value));
    const auto members = within<Lanes>(mask, words.lanes());
    for (int i = 0; i < Lanes; ++i) {
      const T other = bits_as<T>(words[lane() - lane() % Lanes + i]);
      if ((members >> i & 1) != 0) visit(i, other);
    }
  } else {
    const auto members = ballot<Lanes>(mask, true);
    for (int i = 0; i < Lanes; ++i) {
      const T other = shuffled<shuffle::index, Lanes>(mask, value, i);
      if ((members >> i & 1) != 0) visit(i, other);
    }
  }
}

template <int Lanes, class T, class Combine>
__KJIT_INLINE T reduced(unsigned long long mask, T value, Combine combine) {
  T result = value;
  for_each_lane<Lanes>(mask, value, [&](int i, T other) {
    if (i != lane() % Lanes) result = combine(result, other);
  });
  return result;
}

/// The lanes whose value has the same bits.
template <int Lanes, class T>
__KJIT_INLINE auto matches(unsigned long long mask, T value) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  auto same = within<Lanes>(~0ULL, ~0ULL);
  for (const unsigned word : words) {
    decltype(same) equal = 0;
    for_each_lane<Lanes>(mask, word, [&](int i, unsigned other) { equal |= decltype(same)(other == word) << i; });
    same &= equal;
  }
  return same;
}

}  // namespace __kjit

// clang-format off
#define __KJIT_SHUFFLE(kind, ...) (::__kjit::shuffled<::__kjit::shuffle::kind, __KJIT_LANES>(__VA_ARGS__))
#define __KJIT_BALLOT(mask, ...) (::__kjit::ballot<__KJIT_LANES>(mask, (__VA_ARGS__)))
#define __KJIT_REDUCE(result, ...) (::__kjit::reduced<__KJIT_LANES>(__VA_ARGS__, [](auto __a, auto __b) { return result; }))

#define __shfl_sync(...) __KJIT_SHUFFLE(index, __VA_ARGS__)
#define __shfl_up_sync(...) __KJIT_SHUFFLE(up, __VA_ARGS__)
#define __shfl_down_sync(...) __KJIT_SHUFFLE(down, __VA_ARGS__)
#define __shfl_xor_sync(...) __KJIT_SHUFFLE(butterfly, __VA_ARGS__)
#define __ballot_sync(...) __KJIT_BALLOT(__VA_ARGS__)
#define __any_sync(...) (int)(__KJIT_BALLOT(__VA_ARGS__) != 0)
#define __all_sync(mask, ...) (int)(__KJIT_BALLOT(mask, !(__VA_ARGS__)) == 0)
#define __activemask() __KJIT_BALLOT(__KJIT_CONVERGED, true)
#define __syncwarp(...) (::__kjit::sync_warp(__VA_ARGS__))
#define __reduce_add_sync(...) __KJIT_REDUCE(__a + __b, __VA_ARGS__)
#define __reduce_min_sync(...) __KJIT_REDUCE(__b < __a ? __b : __a, __VA_ARGS__)
#define __reduce_max_sync(...) __KJIT_REDUCE(__a < __b ? __b : __a, __VA_ARGS__)
#define __reduce_and_sync(...) __KJIT_REDUCE(__a & __b, __VA_ARGS__)
#define __reduce_or_sync(...) __KJIT_REDUCE(__a | __b, __VA_ARGS__)
#define __reduce_xor_sync(...) __KJIT_REDUCE(__a ^ __b, __VA_ARGS__)
// clang-format on

#include "warp_without_masks.h"
