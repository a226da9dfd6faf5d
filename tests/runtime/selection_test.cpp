#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "support/mirror.h"

// Sorting, searching, indexing with arrays, and random numbers. tests/python holds them against
// NumPy.
namespace test {
namespace {

using Positions = std::vector<std::int64_t>;

class Selections : public EachSchedule {};
ON_EACH_SCHEDULE(Selections);

TEST_P(Selections, SortsAreStableAtEveryLength) {
  for (const DType dtype : {int8, float32, uint64}) {
    for (const Extents& shape : std::vector<Extents>{{3, 0},
                                                     {700, 5},
                                                     {900, 3},
                                                     {3, 49},
                                                     {2, 1024},
                                                     {2, 2048},
                                                     {3, 2500},
                                                     {3, 4500},
                                                     {1, 150'000}}) {
      const Mirror x = dice.mirror(shape, dtype, on);
      const Values values = x.values();
      for (const Order order : {Order::ascending, Order::descending}) {
        Positions expected(values.size());
        Values sorted;
        for (std::int64_t start = 0; start < std::ssize(values); start += shape[1]) {
          const std::span row(expected.begin() + start, static_cast<std::size_t>(shape[1]));
          std::iota(row.begin(), row.end(), 0);
          const auto value_at = [&](std::int64_t at) { return values.begin()[start + at]; };
          std::ranges::stable_sort(row, {}, [&](std::int64_t at) {
            return value_at(at).real() * (order == Order::ascending ? 1 : -1);
          });
          std::ranges::transform(row, std::back_inserter(sorted), value_at);
        }
        ASSERT_TRUE(argsort(x.view, -1, order).to_vector<std::int64_t>() == expected)
            << name_of(dtype) << ' ' << shape[1];
        if (dtype == float32) {
          ASSERT_TRUE(values_of(sort(x.view, -1, order)) == sorted) << shape[1];
        }
      }
    }
  }
}

TEST_P(Selections, NanIsLastAndZerosAreEqual) {
  const Array x =
      asarray<float>({NAN, 0.0F, -INFINITY, -0.0F, -NAN, 1e-45F, INFINITY, -1e-45F}, on);
  EXPECT_THAT(argsort(x).to_vector<std::int64_t>(), ElementsAre(2, 7, 1, 3, 5, 6, 0, 4));
  EXPECT_THAT(top_k(x, 3).indices.to_vector<std::int64_t>(), ElementsAre(0, 4, 6));
  EXPECT_THAT(searchsorted(sort(x), x(Slice{0, 3}), Side::right).to_vector<std::int64_t>(),
              ElementsAre(8, 4, 1));
}

TEST_P(Selections, SetsAndRepeats) {
  const Array x = asarray<std::int64_t>({5, 0, 5, -2, 0, 5}, on);
  const Unique unique = unique_all(x);
  EXPECT_EQ(unique.values.to_vector<std::int64_t>(), (Positions{-2, 0, 5}));
  EXPECT_EQ(unique.indices.to_vector<std::int64_t>(), (Positions{3, 1, 0}));
  EXPECT_EQ(unique.inverse_indices.to_vector<std::int64_t>(), (Positions{2, 1, 2, 0, 1, 2}));
  EXPECT_EQ(repeat(unique.values, unique.counts).to_vector<std::int64_t>(),
            (Positions{-2, 0, 0, 5, 5, 5}));
  EXPECT_THAT(isin(x, x(Slice{3, 5})).to_vector<bool>(), ElementsAre(0, 1, 0, 1, 1, 0));
  EXPECT_EQ(nonzero(x).at(0).to_vector<std::int64_t>(), (Positions{0, 2, 3, 5}));
}

TEST_P(Selections, ArraysAndMasksAreIndices) {
  const Array x = reshape(asarray<std::int64_t>({0, 1, 2, 3, 4, 5}, on), {2, 3});
  const Array columns = asarray<std::int64_t>({-1, 0}, on);
  EXPECT_EQ(gather(x, {Slice(), columns}).to_vector<std::int64_t>(), (Positions{2, 0, 5, 3}));
  scatter(x, {1, columns}, x(1, Slice{0, 2}));
  EXPECT_EQ(gather(x, {x > 2}).to_vector<std::int64_t>(), (Positions{4, 4, 3}));
  EXPECT_THAT(error_of<OutOfRange>([&] { scatter(x, {columns - 2}, 9); }),
              Has("-3 is out of range for axis 0"));
  EXPECT_EQ(x.to_vector<std::int64_t>(), (Positions{0, 1, 2, 4, 4, 3}));
}

TEST_P(Selections, RandomNumbersAreTheSameOnEveryDevice) {
  // The first two words of Philox 4x32-10 for a zero counter and key, as its authors publish them.
  EXPECT_EQ(random_bits({}, {}, uint64, on).item<std::uint64_t>(), 0xe169c58d6627e8d5);
  const auto numbers = random_normal({1000}, {7, 24}, float32, on).to_vector<float>();
  EXPECT_EQ(numbers, random_normal({1024}, {7}, float32, on)(Slice{24}).to_vector<float>());
  // A machine with a card may have no other device, so all are held to one digest of their bits.
  std::uint64_t digest = 0;
  for (const float number : numbers) digest = digest * 31 + std::bit_cast<std::uint32_t>(number);
  EXPECT_EQ(digest, 10223049534895851156U);
}

}  // namespace
}  // namespace test
