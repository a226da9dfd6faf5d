#include <cmath>
#include <set>

#include "base/text.h"
#include "support/sandbox.h"
#include "tuner/comparison.h"
#include "tuner/search.h"

// The tuner's parts that need no device.
namespace test {
namespace {

using namespace tuner;

TuningTask tile_task() {
  return {.source = Template("", ""),
          .space = {{"ROWS", {1, 2, 4, 8, 16}},
                    {"COLUMNS", {4, 8, 16, 32, 64}},
                    {"DEPTH", {16, 32, 64, 128, 256}},
                    {"ORDER", {"rows", "columns", "tiles", "spiral"}}}};
}

/// Like a register tile's: more reuse is faster until the registers spill, and some don't build.
double tile_rate(const Variant& tile) {
  const auto rows = static_cast<double>(tile["ROWS"]);
  const auto columns = static_cast<double>(tile["COLUMNS"]);
  if (tile["COLUMNS"] * tile["DEPTH"] > 8192) return 0;
  const double loads = 1 / rows + 4 / columns;
  const double spills = rows * columns > 128 ? 2 : 1;
  const double misses = 1 + 0.15 * std::abs(std::log2(static_cast<double>(tile["DEPTH"]) / 64));
  return 1 / ((0.2 + loads) * spills * misses * (tile.text("ORDER") == "tiles" ? 1 : 1.3));
}

TEST(TuneSearch, ATenthOfTheSpaceIsEnough) {
  const Space space(tile_task());
  ASSERT_EQ(space.points().size(), 500);
  std::multiset<double> rates;
  for (const Point point : space.points()) rates.insert(tile_rate(space.variant(point)));
  const double good = *rates.rbegin() / 1.1;
  // So 50 at random would find one less than one time in five.
  ASSERT_LE(std::distance(rates.lower_bound(good), rates.end()), 2);

  int successes = 0;
  for (std::uint32_t seed = 1; seed <= 10; ++seed) {
    Search search(space, seed);
    std::set<Point> tried;
    double best = 0;
    while (tried.size() < 50) {
      for (const Point point : search.next_guided(std::min<std::size_t>(4, 50 - tried.size()))) {
        ASSERT_TRUE(tried.insert(point).second);
        const double rate = tile_rate(space.variant(point));
        search.note(point, rate);
        best = std::max(best, rate);
      }
    }
    successes += best >= good ? 1 : 0;
  }
  EXPECT_GE(successes, 9);
}

TEST(TuneSearch, EitherOrderStartsWithTheDefaultAndVisitsEachAllowedVariantOnce) {
  TuningTask task = tile_task();
  task.allows = [](const Variant& tile) { return tile["ROWS"] * tile["COLUMNS"] == 64; };
  task.default_variant = {{"ROWS", 4}, {"ORDER", "spiral"}};
  const Space space(task);
  EXPECT_EQ(task.first_variant().str(), "COLUMNS=16,DEPTH=16,ORDER=spiral,ROWS=4");
  for (const bool is_guided : {false, true}) {
    Search search(space);
    std::vector<Point> tried;
    while (search.untried() > 0) {
      for (const Point point : is_guided ? search.next_guided(7) : search.next_in_order(7)) {
        tried.push_back(point);
        search.note(point, 0);
      }
    }
    EXPECT_EQ(space.variant(tried[0]), task.first_variant());
    EXPECT_THAT(tried, testing::UnorderedElementsAreArray(space.points()));
    EXPECT_EQ(tried.size(), 100);
  }
}

TEST(TuneSpace, MistakesAreNamed) {
  const auto error = [](std::vector<TuningTask::Axis> axes, Variant first = {}) {
    const TuningTask task{.source = Template("", ""),
                          .space = std::move(axes),
                          .allows = [](const Variant& variant) { return variant["N"] != 3; },
                          .default_variant = std::move(first)};
    return error_of<InvalidArgument>([&] { task.first_variant(); });
  };
  EXPECT_THAT(error({}), Has("no parameters"));
  EXPECT_THAT(error({{"N", {}}}), Has("'N' has no values"));
  EXPECT_THAT(error({{"N", {1, 1}}}), Has("'1' twice"));
  EXPECT_THAT(error({{"N", {1}}, {"N", {2}}}), Has("given twice"));
  EXPECT_THAT(error({{"a b", {1}}}), Has("not an identifier"));
  EXPECT_THAT(error({{"N", {3}}}), Has("allow none"));
  EXPECT_THAT(error({{"M", {3}}}), Has("'M=3' has no 'N'"));
  EXPECT_THAT(error({{"N", {float32}}}), Has("'float32'", "not an integer"));
  EXPECT_THAT(error({{"N", {2, 3}}}, {{"N", 3}}), Has("'N=3'", "constraint"));
  EXPECT_THAT(error({{"N", {2}}}, {{"M", 2}}), Has("'M'", "not in the space"));
  std::vector<TuningTask::Axis> many;
  many.reserve(70);
  for (int i = 0; i < 70; ++i) many.push_back({concat('P', i), {false, true}});
  EXPECT_THAT(error(many), Has("million"));
}

TEST(TuneSpace, SimilarSizesShareAProblem) {
  EXPECT_EQ(problem_key("float32", {1000, 3, 1024, 1025, 0}), "float32 1024x4x1024x2048x0");
  EXPECT_EQ(problem_key("", {INT64_MAX}), "9223372036854775808");
  EXPECT_THROW(problem_key("", {-1}), InvalidArgument);
}

template <class T>
Elements elements(DType dtype, const std::vector<T>& values) {
  return {dtype, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}};
}

TEST(TuneComparison, EachDtypeIsReadAsItsNumbers) {
  const auto differs = [](const Elements& actual, const std::vector<double>& expected) {
    return first_difference(actual, elements(float64, expected), 0).value_or("");
  };
  using Bytes = std::vector<std::uint8_t>;
  using Shorts = std::vector<std::uint16_t>;
  EXPECT_EQ(differs(elements(float16, Shorts{0x3e00, 0x8001, 0x7bff, 0xfc00, 0x7e00}),
                    {1.5, -0x1p-24, 65504, -HUGE_VAL, NAN}),
            "");
  EXPECT_EQ(differs(elements(bfloat16, Shorts{0xc049}), {-3.140625}), "");
  EXPECT_EQ(differs(elements(float8_e4m3, Bytes{0x7e, 0x78, 0x7f}), {448, 256, NAN}), "");
  EXPECT_EQ(differs(elements(float8_e5m2, Bytes{0x7b, 0x7c}), {57344, HUGE_VAL}), "");
  EXPECT_EQ(differs(elements(int8, Bytes{0xff, 2}), {-1, 3}), "element 1 is 2, not 3");
  EXPECT_EQ(differs(elements<float>(float32, {NAN}), {1}), "element 0 is nan, not 1");
  EXPECT_EQ(differs(elements<float>(float32, {1}), {HUGE_VAL}), "element 0 is 1, not inf");
  EXPECT_EQ(first_difference(elements<long>(int64, {INT64_MAX}),
                             elements<long>(int64, {INT64_MAX - 1}), 0),
            "element 0 is 9223372036854775807, not 9223372036854775806");
}

TEST(TuneComparison, AMaskHidesNoErrorInTheOtherElements) {
  for (const float mask : {-1e4F, -1e9F, -3e38F}) {
    const Elements expected = elements<float>(float32, {mask, mask, mask, 1});
    EXPECT_EQ(first_difference(elements<float>(float32, {mask, mask, mask, 1.5F}), expected, 1e-4),
              "element 3 is 1.5, not 1");
  }
}

TEST(TuneComparison, ASumThatCancelsIsJudgedByTheOthers) {
  const Elements expected = elements<float>(complex64, {100, 100, 100, 0});
  EXPECT_FALSE(
      first_difference(elements<float>(complex64, {100, 100, 100, 0.007F}), expected, 1e-4));
  EXPECT_EQ(first_difference(elements<float>(complex64, {100, 100, 100, 0.008F}), expected, 1e-4),
            "a part of element 1 is 0.008, not 0");
}

}  // namespace
}  // namespace test
