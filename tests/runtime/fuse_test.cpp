#include <thread>

#include "support/mirror.h"

namespace test {
namespace {

class Fuse : public EachSchedule {
 protected:
  const Array a = dice.fractions({500}, float32, on);
  const Array b = dice.fractions({500}, float32, on);
};
INSTANTIATE_TEST_SUITE_P(, Fuse, testing::Values("cpu"), parameter_name);

TEST_P(Fuse, IsOneKernelThatFollowsItsVariables) {
  double scale = 2;
  Array shift = b;
  const auto function = [&](const Array& x) { return x * shift + scale * x; };
  const auto fused = fuse(function);
  for (const double next : {2.0, 0.1, -0.0, 1e30}) {
    scale = next;
    shift = dice.fractions({500}, float32, on);
    EXPECT_EQ(fused(a).to_vector<float>(), function(a).to_vector<float>());
  }
  EXPECT_EQ(on.engine().stats().compiles, 4);
  on.release_idle_memory();
  const std::uint64_t allocations = on.stats().allocations;
  EXPECT_EQ(launches([&] { fused(a); }), 1);
  EXPECT_EQ(on.stats().allocations, allocations + 1);
  EXPECT_EQ(launches([&] { fuse([&] { return max(function(a)); })(); }), 1);
  EXPECT_EQ(launches([&] { fuse([&] { return std::pair(a + b, function(a + b)); })(); }), 1);
  EXPECT_EQ(launches([&] { fuse([&] { a.assign(function(a)); })(); }), 1);
}

TEST_P(Fuse, RoundsEachStepOfANarrowType) {
  const auto function = [&] { return astype((astype(a, float16) + 100) - 100, float32); };
  EXPECT_EQ(fuse(function)().to_vector<float>(), function().to_vector<float>());
  EXPECT_NE(function().to_vector<float>(), a.to_vector<float>());
}

TEST_P(Fuse, KeepsTheMeaningOfWritesViewsBranchesAndLeaks) {
  const auto function = [&](const Array& x, std::vector<Array>& leaked) {
    const Array before = x + b;
    x.assign(b);
    const Array changing = before + b;
    leaked.push_back(changing + b);
    changing += x;
    changing(Slice{0, 100}).assign(changing(Slice{1, 101}));
    return (before + b)(0).item<float>() > 0 ? before + changing : before;
  };
  std::vector<Array> leaked;
  EXPECT_EQ(fuse(function)(a.copy(), leaked).to_vector<float>(),
            function(a.copy(), leaked).to_vector<float>());
  EXPECT_EQ(leaked.at(0).to_vector<float>(), leaked.at(1).to_vector<float>());

  EXPECT_THROW(fuse([&] { leaked = {a + b}, sum(a, 5); })(), OutOfRange);
  const auto expected = (a + b).to_vector<float>();
  a.assign(b);
  EXPECT_EQ(leaked.at(0).to_vector<float>(), expected);
}

TEST_P(Fuse, KeepsTheMeaningOfOtherThreadsReadsAndWrites) {
  const auto expected = ((a + b) + (a + b)).to_vector<float>();
  std::vector<Array> results(3, a);
  fuse([&]() mutable {
    const Array shared = a + b;
    const Array earlier = a + b;
    std::jthread([&] { a.assign(b); }).join();
    const Array later = shared + earlier;
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Array& result : results) threads.emplace_back([&] { result = later.copy(); });
  })();
  for (const Array& result : results) EXPECT_EQ(result.to_vector<float>(), expected);
}

TEST_P(Fuse, SplitsWhatOneKernelCantTake) {
  std::vector<Array> terms(50, a);
  for (Array& term : terms) term = dice.fractions({500}, float32, on);
  const auto function = [&] {
    Array total = a;
    for (const Array& term : terms) total = total + term;
    return total;
  };
  EXPECT_EQ(fuse(function)().to_vector<float>(), function().to_vector<float>());
  EXPECT_EQ(launches(fuse(function)), 3);
}

}  // namespace
}  // namespace test
