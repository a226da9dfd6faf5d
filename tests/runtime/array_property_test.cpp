#include <algorithm>

#include "support/mirror.h"

// Random shapes, strides and dtypes, against a plain reference. tests/python checks each function's
// values against NumPy. A kernel takes a second to build here, so a round's dtypes serve many
// shapes.
namespace test {
namespace {

class ArrayProperty : public EachSchedule {
 protected:
  DType any_dtype() { return static_cast<DType>(dice.roll(1, static_cast<int>(complex128))); }
  static std::string shown(const Array& x) {
    return std::string(name_of(x.dtype())) + testing::PrintToString(x.shape()) +
           testing::PrintToString(x.strides());
  }
};
ON_EACH_SCHEDULE(ArrayProperty);

bool is_less(Value a, Value b) {
  return std::pair(a.real(), a.imag()) < std::pair(b.real(), b.imag());
}

TEST_P(ArrayProperty, ElementwiseResultsAreTheReferences) {
  for (int round = 0; round < 3; ++round) {
    const DType left = any_dtype();
    const DType right = any_dtype();
    for (int trial = 0; trial < 60; ++trial) {
      const Extents shape = dice.shape(6, 70'000);
      const Mirror a = dice.mirror(shape, left, on);
      const Mirror b = dice.mirror(dice.part_of(shape), right, on);
      Values expected = a.values();
      const Values factors = b.values();
      const auto positions = broadcast_positions(b.view.shape(), shape);
      for (std::size_t i = 0; i < expected.size(); ++i) expected[i] *= factors[positions[i]];

      const Array product = a.view * b.view;
      ASSERT_EQ(product.dtype(), result_type(left, right));
      ASSERT_EQ(product.shape(), shape);
      ASSERT_TRUE(values_of(product) == expected) << shown(a.view) << " times " << shown(b.view);
    }
  }
}

TEST_P(ArrayProperty, AssignmentChangesOnlyTheViewEvenFromItself) {
  const DType dtype = any_dtype();
  for (int trial = 0; trial < 150; ++trial) {
    Extents shape = dice.shape(5, 3000);
    Mirror to = dice.mirror(shape, dtype, on);
    Mirror from = dice.mirror(dice.part_of(shape), dtype, on);
    if (trial % 2 == 0) {  // The same elements backwards.
      from = to;
      from.view = to.view.index(std::vector<Index>(shape.size(), Slice{.step = -1}));
      std::ranges::reverse(from.positions);
    }
    if (trial % 4 == 1 && !shape.empty() && shape[0] > 1) {  // Its own rows, shifted by one.
      const auto row = static_cast<std::ptrdiff_t>(count_of(shape) / shape[0]);
      --shape[0];
      from = to;
      from.view = to.view(Slice{.stop = -1});
      to.view = to.view(Slice{.start = 1});
      from.positions.erase(from.positions.end() - row, from.positions.end());
      to.positions.erase(to.positions.begin(), to.positions.begin() + row);
    }
    const Values source = from.values();
    const auto positions = broadcast_positions(from.view.shape(), shape);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      to.stored[to.positions[i]] = source[positions[i]];
    }
    to.view.assign(from.view);
    ASSERT_TRUE(values_of(to.base) == to.stored) << shown(to.view) << " from " << shown(from.view);

    Extents reshaped = shape;
    std::ranges::reverse(reshaped);
    ASSERT_TRUE(values_of(reshape(to.view, reshaped)) == to.values()) << shown(to.view);
  }
}

TEST_P(ArrayProperty, ReductionsAreTheReferences) {
  const DType summed = dice.pick<DType>({int8, uint16, float32, complex64});
  const DType searched = any_dtype();
  for (int trial = 0; trial < 200; ++trial) {
    const bool is_sum = trial % 2 == 0;
    const Extents shape = dice.shape(6, trial % 5 == 0 ? 300'000 : 2000);
    const Mirror x = dice.mirror(shape, is_sum ? summed : searched, on);
    Extents axes;
    Extents kept = shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (dice.roll(0, 1) == 0 || (!is_sum && shape[axis] == 0)) continue;
      axes.push_back(static_cast<std::int64_t>(axis) - dice.roll(0, 1) * std::ssize(shape));
      kept[axis] = 1;
    }

    const Values values = x.values();
    const auto owners = broadcast_positions(kept, shape);
    Values expected(static_cast<std::size_t>(count_of(kept)));
    Values best(expected.size(), -100);
    std::vector<double> seen(expected.size());
    for (std::size_t i = 0; i < values.size(); ++seen[owners[i++]]) {
      const std::size_t k = owners[i];
      if (is_sum) {
        expected[k] += values[i];
      } else if (is_less(best[k], values[i])) {
        best[k] = values[i];
        expected[k] = seen[k];
      }
    }
    const Array result = is_sum ? sum(x.view, axes, true) : argmax(x.view, axes, true);
    ASSERT_EQ(result.shape(), kept);
    ASSERT_TRUE(values_of(result) == expected) << shown(x.view) << " to " << shown(result);
  }
}

TEST_P(ArrayProperty, CumulativeSumsAreTheReferences) {
  const DType dtype = dice.pick<DType>({int16, float32, float64});
  for (int trial = 0; trial < 80; ++trial) {
    Extents shape = dice.shape(3, trial % 3 == 0 ? 300'000 : 2000);
    shape.push_back(dice.roll(1, 3));
    const std::int64_t axis = dice.roll(0, std::ssize(shape) - 1);
    const Mirror x = dice.mirror(shape, dtype, on);
    const auto step = static_cast<std::size_t>(count_of({shape.begin() + axis + 1, shape.end()}));
    const auto extent = static_cast<std::size_t>(shape[static_cast<std::size_t>(axis)]);
    Values expected = x.values();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (i / step % extent != 0) expected[i] += expected[i - step];
    }
    ASSERT_TRUE(values_of(cumulative_sum(x.view, axis)) == expected) << shown(x.view) << axis;
  }
}

TEST_P(ArrayProperty, FusedSumsRoundAsUnfusedOnesDo) {
  for (int trial = 0; trial < 60; ++trial) {
    const Extents shape{dice.roll(1, 5), dice.roll(1, 90), dice.roll(1, trial % 2 == 0 ? 700 : 70)};
    const Array a = trial % 3 == 0
                        ? permute_dims(dice.fractions({shape[2], shape[1], shape[0]}, float32, on))
                        : dice.fractions(shape, float32, on);
    const Array b = dice.fractions(trial % 4 == 0 ? Extents{shape[2]} : shape, float32, on);
    const auto axes = dice.pick<Extents>({{0}, {2}, {0, 1}, {1, 2}, {0, 2}, {0, 1, 2}});
    const auto function = [&] { return sum(a * b, axes); };
    ASSERT_EQ(fuse(function)().to_vector<float>(), function().to_vector<float>())
        << shown(a) << shown(b) << testing::PrintToString(axes);
  }
}

}  // namespace
}  // namespace test
