#pragma once

#include <kjit/array/array.h>

// An element's value depends only on the seed and on its row-major position plus `offset`, and is
// the same, bit for bit, on every device. The generator is Philox 4x32 with 10 rounds.
namespace kjit {

struct RandomKey {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
};

/// For an integer dtype, with all its values equally likely.
KJIT_API Array random_bits(const Extents& shape, RandomKey key, DType dtype,
                           const Runtime& on = {});
/// From 0 up to but not including 1.
KJIT_API Array random_uniform(const Extents& shape, RandomKey key, DType dtype,
                              const Runtime& on = {});
/// With a mean of 0 and a variance of 1.
KJIT_API Array random_normal(const Extents& shape, RandomKey key, DType dtype,
                             const Runtime& on = {});

}  // namespace kjit
