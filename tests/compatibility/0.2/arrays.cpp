// The calls that this release adds to the arrays.
#include <gtest/gtest.h>
#include <kjit/array.h>

namespace {

using namespace kjit;
using Numbers = std::vector<std::int64_t>;

Numbers numbers(const Array& x) { return x.to_vector<std::int64_t>(); }

TEST(Arrays, SortAndSelect) {
  const Array x = asarray(Numbers{3, 0, 3});
  EXPECT_EQ(numbers(sort(x, 0, Order::descending)), (Numbers{3, 3, 0}));
  EXPECT_EQ(numbers(take_along_axis(x, argsort(x))), (Numbers{0, 3, 3}));
  EXPECT_EQ(numbers(top_k(x, 1).indices), Numbers{0});
  EXPECT_EQ(numbers(searchsorted(unique_values(x), x, Side::right)), (Numbers{2, 1, 2}));
  EXPECT_EQ(numbers(unique_all(x).counts), (Numbers{1, 2}));
  EXPECT_EQ(numbers(nonzero(isin(x, x(0)))[0]), (Numbers{0, 2}));
  EXPECT_EQ(numbers(cumulative_prod(repeat(x(Slice{0, 1}), 2))), (Numbers{3, 9}));
  scatter(x, {asarray(Numbers{1})}, 7);
  EXPECT_EQ(numbers(gather(x, {asarray(Numbers{1})})), Numbers{7});
}

TEST(Arrays, ServeModels) {
  const RandomKey key{.seed = 0, .offset = 0};
  EXPECT_EQ(random_bits({}, key, uint32).item<std::uint32_t>(), 0x6627e8d5);
  const auto mix = fuse("mix", [&] {
    return erf(random_normal({1}, key, float32)) * rsqrt(random_uniform({1}, key, float32));
  });
  EXPECT_EQ(softmax(mix()).item<float>(), 1);
}

}  // namespace
