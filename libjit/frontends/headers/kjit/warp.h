// CUDA's warp functions, over what each back end supplies in `__kjit`: `warp_words`, `vote` and
// `sync_warp`. A warp has `__KJIT_LANES` threads.
#pragma once

namespace __kjit {

enum class shuffle { index, up, down, butterfly };

/// `visit` may change the words. There is no loop, so that they stay in registers.
template <unsigned Offset = 0, class T, class Visit>
__KJIT_INLINE void for_each_word(T& value, Visit visit) {
  constexpr unsigned size = sizeof(T) - Offset < 4 ? sizeof(T) - Offset : 4;
  unsigned word = 0;
  __builtin_memcpy(&word, (char*)&value + Offset, size);
  visit(word);
  __builtin_memcpy((char*)&value + Offset, &word, size);
  if constexpr (Offset + 4 < sizeof(T)) for_each_word<Offset + 4>(value, visit);
}

template <shuffle Kind, int Lanes, class T>
__KJIT_INLINE auto shuffled(unsigned long long mask, T value, int by, int width = Lanes) {
  const int self = lane() % Lanes;
  const int first = self & -width;
  int from = Kind == shuffle::index  ? first + (by & (width - 1))
             : Kind == shuffle::up   ? self - by
             : Kind == shuffle::down ? self + by
                                     : self ^ by;
  if (from >= first + width || (Kind == shuffle::up && from < first)) from = self;

  for_each_word(value,
                [&](unsigned& word) { word = warp_words(mask, word)[lane() - self + from]; });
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
  auto same = within<Lanes>(~0ULL, ~0ULL);
  for_each_word(value, [&](unsigned word) {
    decltype(same) equal = 0;
    for_each_lane<Lanes>(
        mask, word, [&](int i, unsigned other) { equal |= decltype(same)(other == word) << i; });
    same &= equal;
  });
  return same;
}

// clang-format off
#define __KJIT_COMBINER(name, ...) struct name { template <class T> __KJIT_INLINE auto operator()(T a, T b) const { return __VA_ARGS__; } };
__KJIT_COMBINER(add_op, a + b) __KJIT_COMBINER(min_op, b < a ? b : a) __KJIT_COMBINER(max_op, a < b ? b : a)
__KJIT_COMBINER(and_op, a & b) __KJIT_COMBINER(or_op, a | b) __KJIT_COMBINER(xor_op, a ^ b)
// clang-format on

}  // namespace __kjit

// clang-format off
#define __KJIT_SHUFFLE(kind, ...) (::__kjit::shuffled<::__kjit::shuffle::kind, __KJIT_LANES>(__VA_ARGS__))
#define __KJIT_BALLOT(mask, ...) (::__kjit::ballot<__KJIT_LANES>(mask, (__VA_ARGS__)))
#define __KJIT_REDUCE(name, ...) (::__kjit::reduced<__KJIT_LANES>(__VA_ARGS__, ::__kjit::name()))

#define __shfl_sync(...) __KJIT_SHUFFLE(index, __VA_ARGS__)
#define __shfl_up_sync(...) __KJIT_SHUFFLE(up, __VA_ARGS__)
#define __shfl_down_sync(...) __KJIT_SHUFFLE(down, __VA_ARGS__)
#define __shfl_xor_sync(...) __KJIT_SHUFFLE(butterfly, __VA_ARGS__)
#define __ballot_sync(...) __KJIT_BALLOT(__VA_ARGS__)
#define __any_sync(...) (int)(__KJIT_BALLOT(__VA_ARGS__) != 0)
#define __all_sync(mask, ...) (int)(__KJIT_BALLOT(mask, !(__VA_ARGS__)) == 0)
#define __activemask() __KJIT_BALLOT(__KJIT_CONVERGED, true)
#define __syncwarp(...) (::__kjit::sync_warp(__VA_ARGS__))
#define __reduce_add_sync(...) __KJIT_REDUCE(add_op, __VA_ARGS__)
#define __reduce_min_sync(...) __KJIT_REDUCE(min_op, __VA_ARGS__)
#define __reduce_max_sync(...) __KJIT_REDUCE(max_op, __VA_ARGS__)
#define __reduce_and_sync(...) __KJIT_REDUCE(and_op, __VA_ARGS__)
#define __reduce_or_sync(...) __KJIT_REDUCE(or_op, __VA_ARGS__)
#define __reduce_xor_sync(...) __KJIT_REDUCE(xor_op, __VA_ARGS__)
// clang-format on

#include "warp_without_masks.h"
