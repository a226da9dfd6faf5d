#include <algorithm>

#include "support/mirror.h"

namespace test {
namespace {

class Arrays : public EachSchedule {};
ON_EACH_SCHEDULE(Arrays);

TEST_P(Arrays, AreMadeJoinedAndGathered) {
  EXPECT_THAT(arange(5, -2, -3, int32, on).to_vector<int>(), ElementsAre(5, 2, -1));
  EXPECT_EQ(arange(1, 0, 1, int32, on).size(), 0);
  const Array identity = eye(2, 3, 1, int32, on);
  EXPECT_THAT(identity.to_vector<int>(), ElementsAre(0, 1, 0, 0, 0, 1));
  const Array joined = concatenate({identity, full({2, 1}, 7.9, int32, on)}, -1);
  EXPECT_THAT(joined.to_vector<int>(), ElementsAre(0, 1, 0, 7, 0, 0, 1, 7));
  const Array picked = take(joined, reshape(asarray<int>({-1, 1}, on), {2, 1}), 1);
  EXPECT_THAT(picked.shape(), ElementsAre(2, 2, 1));
  EXPECT_THAT(picked.to_vector<int>(), ElementsAre(7, 1, 7, 0));
}

TEST_P(Arrays, LongFloatingSumsAreAccurateAndRepeatable) {
  const Array row = dice.fractions({1 << 14}, float32, on);
  double exact = 0;
  for (const float x : row.to_vector<float>()) exact += x;
  const Array many = broadcast_to(row, {schedule() == Schedule::cpu ? 20'000 : 4000, 1 << 14});
  const auto rows = static_cast<double>(many.shape()[0]);
  const auto total = sum(many).item<float>();
  EXPECT_NEAR(total / (exact * rows), 1, 1.2e-7);
  EXPECT_EQ(sum(many).item<float>(), total);

  const Array tenths = broadcast_to(asarray<float>({0.1F, 0.1F}, on), {1 << 23, 2});
  EXPECT_NEAR(sum(tenths, 0).to_vector<float>()[1] / (0.1F * 0x1p23), 1, 4e-7);
  EXPECT_NEAR(cumulative_sum(tenths, 0)(-1, 0).item<float>() / (0.1F * 0x1p23), 1, 4e-7);
}

TEST_P(Arrays, ShapesPastTheGridsLimitsAreCovered) {
  // More rows than a grid has in y or z, and more tiles than a launch has blocks.
  const Array x = ones({70'000, 1, 40}, int8, on);
  const Array wide = x + reshape(asarray<std::int8_t>({0, 1, 2}, on), {3, 1});
  EXPECT_EQ(sum(sum(wide, 2)).item<std::int64_t>(), 70'000 * 40 * 6);
}

// It takes 3 GB, so it is outside the quick suite.
TEST_P(Arrays, DISABLED_MoreThanTwoBillionElementsAreIndexedAndReduced) {
  constexpr std::int64_t count = (std::int64_t{1} << 31) + 1000;
  const Array x = ones({count}, int8, on);
  x(Slice{count - 7, {}, 3}) += 4;
  EXPECT_EQ(sum(x).item<std::int64_t>(), count + 12);
  EXPECT_EQ(argmax(x).item<std::int64_t>(), count - 7);
  EXPECT_THAT(take(x, asarray<std::int64_t>({count - 4, -2}, on)).to_vector<std::int8_t>(),
              ElementsAre(5, 1));
  EXPECT_THAT(sum(reshape(x, {2, -1}), 1).to_vector<std::int64_t>(),
              ElementsAre(count / 2, count / 2 + 12));
}

TEST_P(Arrays, AThousandShapesShareAFewKernelsUnlessAskedNotTo) {
  for (int trial = 0; trial < 1000; ++trial) {
    const Extents shape = dice.shape(6, 300);
    add(dice.mirror(dice.part_of(shape), float32, on).view,
        dice.mirror(dice.part_of(shape), float32, on).view);
  }
  const std::uint64_t compiles = on.engine().stats().compiles;
  EXPECT_THAT(compiles, testing::AllOf(testing::Ge(4), testing::Le(20)));

  const UseExactShapes exact;
  const Array x = asarray<float>({1, 2, 3, 4}, on);
  EXPECT_THAT((x(Slice{0, 3}) + x(Slice{1, 4})).to_vector<float>(), ElementsAre(3, 5, 7));
  EXPECT_THAT((x(Slice{1, 4}) + x(Slice{1, 4})).to_vector<float>(), ElementsAre(4, 6, 8));
  EXPECT_EQ(sum(x).item<float>(), 10);
  EXPECT_THAT((x(Slice{0, 2}) + x(Slice{2, 4})).to_vector<float>(), ElementsAre(4, 6));
  EXPECT_EQ(on.engine().stats().compiles, compiles + 3);
}

TEST_P(Arrays, ForeignMemoryIsUsedInPlaceAtAnyOffset) {
  const Buffer memory = on.device().upload(std::vector<float>(40, 1));
  for (const std::int64_t offset : {1, 4, 16}) Array::wrap(memory, {20}, {}, offset, on) += 1;
  const auto counts = memory.to_vector<float>();
  EXPECT_THAT((std::vector{counts[0], counts[1], counts[4], counts[20], counts[21], counts[36]}),
              ElementsAre(1, 2, 3, 4, 3, 1));
}

TEST_P(Arrays, UsersExpressionsBroadcastAndReduce) {
  const ElementwiseKernel axpy_kernel("float a, const float *x, float* y",
                                      "y[i] += twice(a) * x[i] + (i == n - 1)",
                                      "__device__ float twice(float v) { return 2 * v; }");
  const Array y = asarray<float>({1, 2, 3, 4}, on);
  const Array square = permute_dims(reshape(y, {2, 2}));
  axpy_kernel({5, y(Slice{0, 2}), square});
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(11, 12, 23, 25));

  const ElementwiseKernel move("float from[], /* out */ float* __restrict to // last",
                               "to[i] = from[i]");
  EXPECT_THAT(error_of<InvalidArgument>([&] { move({y(Slice{0, 3}), y(Slice{1, 4})}); }),
              Has("overlap", "const"));
  const Array z = reshape(y.copy(), {2, 2});
  move({z(Slice(), 0), z(Slice(), 1)});
  EXPECT_THAT(z.to_vector<float>(), ElementsAre(11, 11, 23, 23));

  const ReductionKernel farthest(float64, "0", "fmax(a, b)", "fabs(x[i] - from)",
                                 "float* x, int from");
  EXPECT_THAT(farthest({square, 20}, 0).to_vector<double>(), ElementsAre(9, 5));

  EXPECT_THAT(error_of<InvalidArgument>([&] { axpy_kernel({5, square, y(Slice{0, 2})}); }),
              Has("y of the shape (2,)", "(2, 2)", "const"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { axpy_kernel({5, empty({4}, int32, on), y}); }),
              Has("x must be an array of float32", "int32"));
  EXPECT_THAT(
      error_of<CompileError>([&] { ElementwiseKernel("float* y", "y[i] = y[i + 1]")({y}); }),
      Has("indexed by i alone"));
  EXPECT_THAT(error_of<CompileError>([&] { ElementwiseKernel("float* y", "y[i] = z")({y}); }),
              testing::ContainsRegex("expression[:(]1"));
}

class ArrayRules : public Sandbox {
 protected:
  const Runtime on{Device::open("cpu"), {.engine = std::make_shared<Engine>(config)}};
};

TEST_F(ArrayRules, ErrorsNameTheOperationAndBothSidesAndChangeNothing) {
  const Array x = reshape(asarray<int>({0, 1, 2, 3, 4, 5}, on), {2, 3});
  const Array four = asarray<float>({1, 2, 3, 4}, on);
  const auto refused = [](const std::function<void()>& action) {
    return error_of<InvalidArgument>(action);
  };
  EXPECT_THAT(refused([&] { x + four; }), Has("add:", "(2, 3)", "(4,)"));
  EXPECT_THAT(refused([&] { x.assign(four); }), Has("assign:", "(2, 3)", "(4,)"));
  EXPECT_THAT(refused([&] { x(0) += x; }), Has("(2, 3)", "(3,)"));
  EXPECT_THAT(refused([&] { x += 0.5; }), Has("float64", "int32"));
  EXPECT_THAT(refused([&] { x.assign(1LL << 31); }), Has("2147483648", "int32"));
  EXPECT_THAT(refused([&] { four & four; }), Has("bitwise_and:", "float32 and float32"));
  EXPECT_THAT(refused([&] { pow(x, -1); }), Has("pow:", "negative"));
  EXPECT_THAT(refused([&] { -empty({1}, float8_e4m3, on); }), Has("negative:", "astype"));
  EXPECT_THAT(refused([&] { broadcast_to(x, {2, 2, 3}).assign(1); }), Has("read-only"));
  EXPECT_THAT(refused([&] { sum(x, 2); }), Has("sum:", "axis 2", "(2, 3)"));
  EXPECT_THAT(refused([&] { sum(x, {1, -1}); }), Has("sum:", "(1, -1)", "repeat"));
  EXPECT_THAT(refused([&] { max(x(Slice{0, 0}), 0); }), Has("max:", "(0, 3)", "no elements"));
  EXPECT_THAT(refused([&] { x(0, -4); }), Has("index:", "-4", "axis 1", "(2, 3)"));
  EXPECT_THAT(refused([&] { x(0, 0, 0); }), Has("3 indices", "(2, 3)"));
  EXPECT_THAT(refused([&] { reshape(x, {4, -1}); }), Has("reshape:", "(2, 3)", "(4, -1)"));
  EXPECT_THAT(refused([&] { permute_dims(x, {1}); }), Has("permute_dims:", "(1,)", "(2, 3)"));
  EXPECT_THAT(refused([&] { concatenate({x, four}); }), Has("concatenate:", "(2, 3)", "(4,)"));
  EXPECT_THAT(refused([&] { take(x, four); }), Has("take:", "float32"));
  EXPECT_THAT(refused([&] { zeros({1LL << 40, 1LL << 40}, int8, on); }),
              Has("zeros:", "overflows"));
  EXPECT_THAT(refused([&] { empty(Extents(17, 1), int8, on); }), Has("17 axes", "16"));
  EXPECT_THAT(refused([&] { arange(0, 1e300, 1, float32, on); }), Has("arange:", "overflows"));
  EXPECT_THAT(refused([&] { arange(0, NAN, 1, float32, on); }), Has("arange:", "NaN"));
  EXPECT_THAT(refused([&] { Array::wrap(x.buffer(), {4}, {2}); }),
              Has("wrap:", "(4,)", "6 elements"));
  EXPECT_THAT(refused([&] { Array::wrap(x.buffer(), {3}, {INT64_MAX}); }), Has("wrap:"));
  EXPECT_THAT(refused([&] { x.to_vector<float>(); }), Has("int32", "float32"));
  EXPECT_THAT(refused([&] { permute_dims(x).buffer(); }), Has("not contiguous"));
  EXPECT_THAT(refused([&] { ElementwiseKernel("float* x, flaot y", ""); }),
              Has("parameter 2", "flaot"));
  EXPECT_THROW(empty({1LL << 50}, int8, on), OutOfMemory);
  EXPECT_EQ(on.stats().launches, 0);

  EXPECT_THAT(error_of<OutOfRange>([&] { take(x, asarray<int>({0, 3}, on), 1); }),
              Has("take:", "3 is out of range", "axis 1", "(2, 3)"));
  EXPECT_THAT(x.to_vector<int>(), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(ArrayRules, AFloatForAnIntegerLosesItsFractionAndMustThenFit) {
  EXPECT_EQ(full({}, -128.9, int8, on).item<std::int8_t>(), -128);
  EXPECT_EQ(full({}, -0.9, int8, on).item<std::int8_t>(), 0);
  EXPECT_THAT(error_of<InvalidArgument>([&] { full({}, -129.0, int8, on); }), Has("-129", "int8"));
  EXPECT_THAT(error_of<InvalidArgument>([&] { full({}, -1.0, uint64, on); }), Has("-1", "uint64"));
}

TEST_F(ArrayRules, JoiningPromotesAlikeInAnyOrder) {
  std::array dtypes{int8, uint8, float16};
  do {
    std::vector<Array> parts;
    parts.reserve(dtypes.size());
    for (const DType dtype : dtypes) parts.push_back(empty({0}, dtype, on));
    EXPECT_EQ(concatenate(parts).dtype(), float16);
  } while (std::ranges::next_permutation(dtypes).found);
}

TEST_F(Sandbox, TheKMeansExampleFindsItsClustersAndThenCompilesNothing) {
  const auto run = [&] {
    return Child({built("bin/kjit-kmeans")}, {"KJIT_CACHE_DIR=" + path("cache")}).wait().out;
  };
  const auto centres = Has("(0, 0)", "(10, 100)", "(20, 200)", "(30, 300)");
  EXPECT_THAT(run(), testing::AllOf(centres, Not(Has(" 0 compiles"))));
  EXPECT_THAT(run(), testing::AllOf(centres, Has(" 0 compiles, 0 device builds")));
}

}  // namespace
}  // namespace test
