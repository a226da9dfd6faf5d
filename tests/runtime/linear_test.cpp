#include <cmath>

#include "support/gpu_double.h"
#include "support/mirror.h"

namespace test {
namespace {

double activated(double x, Activation activation) {
  switch (activation) {
    case Activation::relu: return std::max(x, 0.0);
    case Activation::gelu: return x * (1 + std::erf(x / std::sqrt(2))) / 2;
    case Activation::silu: return x / (1 + std::exp(-x));
    default: return x;
  }
}

/// The inputs are small whole numbers, so only an activation and the last rounding lose anything.
void expect_near(const Array& result, const Values& expected) {
  const DType dtype = result.dtype();
  const double tolerance = dtype == bfloat16  ? 0x1p-8
                           : dtype == float16 ? 0x1p-11
                           : dtype == float32 ? 1e-6
                                              : 1e-14;
  const Values values = values_of(result);
  ASSERT_EQ(values.size(), expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_LE(std::abs(values[i] - expected[i]), tolerance * (std::abs(expected[i]) + 1))
        << "element " << i << " of " << name_of(dtype) << testing::PrintToString(result.shape());
  }
}

class Linear : public EachSchedule {
 protected:
  void check_matmul(DType dtype, const Extents& batch, std::int64_t m, std::int64_t k,
                    std::int64_t n, Activation activation, bool has_bias) {
    const auto with = [](Extents shape, std::int64_t rows, std::int64_t columns) {
      shape.insert(shape.end(), {rows, columns});
      return shape;
    };
    const Mirror a = dice.mirror(with(batch, m, k), dtype, on);
    const Mirror b = dice.mirror(with(dice.part_of(batch), k, n), dtype, on);
    const Mirror bias = dice.mirror(dice.part_of(with(batch, m, n)), dtype, on);
    const Values left = a.values();
    const Values right = b.values();
    const Values added = bias.values();
    const auto in_right = broadcast_positions(b.view.shape(), with(batch, k, n));
    const auto in_bias = broadcast_positions(bias.view.shape(), with(batch, m, n));
    const auto [rows, depth, columns] = std::array<std::size_t, 3>{size_t(m), size_t(k), size_t(n)};
    Values expected(in_bias.size());
    for (std::size_t e = 0; e < expected.size(); ++e) {
      const std::size_t row = e / columns;
      Value sum = has_bias ? added[in_bias[e]] : 0;
      for (std::size_t d = 0; d < depth; ++d) {
        sum += left[row * depth + d] *
               right[in_right[(row / rows * depth + d) * columns + e % columns]];
      }
      expected[e] = {activated(sum.real(), activation), sum.imag()};
    }
    SCOPED_TRACE(testing::Message() << "k is " << k);
    expect_near(
        matmul(a.view, b.view, {has_bias ? std::optional(bias.view) : std::nullopt, activation}),
        expected);
  }

  void check_convolution(DType dtype, std::size_t axes, Activation activation) {
    Convolution how{{}, {}, {}, dice.roll(1, 3)};
    const std::int64_t group_channels = dice.roll(1, axes == 2 ? 40 : 4);
    const std::int64_t group_outputs = dice.roll(1, 9);
    Extents in{dice.roll(1, 2), how.groups * group_channels};
    Extents taps{how.groups * group_outputs, group_channels};
    Extents out{in[0], taps[0]};
    const bool is_same = dice.roll(0, 1) == 0;  // The common kind, which has its own path.
    for (std::size_t d = 0; d < axes; ++d) {
      how.stride.push_back(is_same ? 1 : dice.roll(1, 3));
      how.padding.push_back(is_same ? 1 : dice.roll(0, 2));
      how.dilation.push_back(is_same ? 1 : dice.roll(1, 2));
      taps.push_back(is_same ? 3 : dice.roll(1, 3));
      in.push_back(dice.roll(5, axes == 2 ? 19 : 7));
      out.push_back((in.back() + 2 * how.padding[d] - (taps.back() - 1) * how.dilation[d] - 1) /
                        how.stride[d] +
                    1);
    }
    const Mirror x = dice.mirror(in, dtype, on);
    const Mirror filters = dice.mirror(taps, dtype, on);
    const Mirror bias = dice.mirror({taps[0]}, dtype, on);
    const Values pixels = x.values();
    const Values weights = filters.values();

    const auto coordinates = [](std::int64_t flat, Extents shape) {
      for (std::size_t d = shape.size(); d-- > 0;) flat /= std::exchange(shape[d], flat % shape[d]);
      return shape;
    };
    Values expected;
    const std::int64_t filter_size = count_of(taps) / taps[0];
    for (std::int64_t e = 0; e < count_of(out); ++e) {
      const Extents at = coordinates(e, out);
      double sum = bias.stored[bias.positions[size_t(at[1])]].real();
      for (std::int64_t w = at[1] * filter_size; w < (at[1] + 1) * filter_size; ++w) {
        const Extents tap = coordinates(w, taps);
        std::int64_t pixel = at[0] * in[1] + at[1] / group_outputs * group_channels + tap[1];
        for (std::size_t d = 0; d < axes && pixel >= 0; ++d) {
          const std::int64_t place =
              at[d + 2] * how.stride[d] - how.padding[d] + tap[d + 2] * how.dilation[d];
          pixel = place >= 0 && place < in[d + 2] ? pixel * in[d + 2] + place : -1;
        }
        if (pixel >= 0) sum += pixels[size_t(pixel)].real() * weights[size_t(w)].real();
      }
      expected.emplace_back(activated(sum, activation));
    }
    const Array result =
        (axes == 2 ? conv2d : conv3d)(x.view, filters.view, how, {bias.view, activation});
    ASSERT_EQ(result.shape(), out);
    expect_near(result, expected);
  }
};
ON_EACH_SCHEDULE(Linear);

TEST_P(Linear, ProductsOfOddSizesMatchFloat64) {
  for (int trial = 0; trial < 25; ++trial) {
    check_matmul(float32, dice.shape(trial % 4, 6), dice.roll(33, 64),
                 dice.roll(0, trial % 5 == 0 ? 700 : 40), dice.roll(33, trial % 3 == 0 ? 400 : 64),
                 Activation::none, trial % 2 == 0);
  }
  check_matmul(float64, {2}, 7, 301, 67, Activation::gelu, true);
  check_matmul(float16, {}, 19, 515, 131, Activation::relu, false);
  check_matmul(bfloat16, {}, 3, 270, 5, Activation::silu, true);
}

TEST_P(Linear, AlignedFactorsOfEachLayoutAreReadToTheirEdges) {
  // Every row is aligned to 16 bytes, and none of these sizes fills its last tile.
  constexpr std::int64_t m = 72, k = 104, n = 136;
  for (const DType dtype : {float32, float16}) {
    const Array a = dice.mirror({m, k}, dtype, on).view;
    const Array b = dice.mirror({k, n}, dtype, on).view;
    const Values left = values_of(a), right = values_of(b);
    Values expected(m * n);
    for (std::size_t e = 0; e < m * n * k; ++e)
      expected[e / k] += left[e / k / n * k + e % k] * right[e % k * n + e / k % n];
    const auto by_rows = [&](const Array& x) {
      const Array copy = empty(x.shape(), dtype, on);
      copy.assign(x);
      return copy;
    };
    const auto by_columns = [&](const Array& x) { return permute_dims(by_rows(permute_dims(x))); };
    expect_near(matmul(by_rows(a), by_rows(b)), expected);
    expect_near(matmul(by_columns(a), by_columns(b)), expected);
  }
}

TEST_P(Linear, VectorsAndOtherDTypesMatchFloat64) {
  for (int trial = 0; trial < 12; ++trial) {
    const std::int64_t length = dice.roll(2, 300);
    check_matmul(float16, dice.shape(1, 3), trial % 2 == 0 ? 1 : length, dice.roll(1, 300),
                 trial % 2 == 0 ? length : 1, Activation::relu, true);
  }
  check_matmul(complex64, {2}, 5, 9, 3, Activation::none, false);
  const Array v = asarray<int>({1, 2, 3}, on);
  EXPECT_EQ(matmul(v, v).rank(), 0);
  EXPECT_EQ(matmul(v, v).item<int>(), 14);
}

TEST_P(Linear, ConvolutionsMatchFloat64) {
  for (int trial = 0; trial < 16; ++trial) {
    check_convolution(float32, trial % 4 == 0 ? 3 : 2, Activation::none);
  }
  check_convolution(float16, 2, Activation::relu);
}

TEST_P(Linear, ATunedVariantIsUsedByTheNextProcessWithNoCompileAndNoTrial) {
  const Mirror a = dice.mirror({70, 70}, float32, on);
  const Values untuned = values_of(matmul(a.view, a.view));
  std::vector<Trial> trials;
  const auto note = [&](const TuningProgress& progress) {
    EXPECT_THAT(error_of<InvalidArgument>([&] { on.engine().tune({axpy}, on.device()); }),
                Has("inside another"));
    if (progress.latest != nullptr) trials.push_back(*progress.latest);
    return true;
  };
  {
    const UseTuning tuning({.trials = 4}, note);
    EXPECT_TRUE(values_of(matmul(a.view, a.view)) == untuned);
  }
  EXPECT_THAT(trials, testing::SizeIs(4));
  for (const Trial& trial : trials) EXPECT_TRUE(trial.works()) << trial.reason;

  config.compile = CompilePolicy::forbid;
  const Runtime later(on.device(),
                      {.engine = std::make_shared<Engine>(config), .schedule = schedule()});
  const Array same =
      Array::wrap(a.view.memory(), a.view.shape(), a.view.strides(), a.view.offset(), later);
  EXPECT_TRUE(values_of(matmul(same, same)) == untuned);
  const UseTuning tuning({.trials = 4}, note);
  matmul(same, same);
  EXPECT_THAT(trials, testing::SizeIs(4));
}

TEST_F(Sandbox, ProductsRefuseWhatDoesNotFit) {
  const Runtime on(Device::open("cpu"), {.engine = std::make_shared<Engine>(config)});
  const auto x = [&](const Extents& shape) { return empty(shape, float32, on); };
  const auto refused = [](const std::function<void()>& action) {
    return error_of<InvalidArgument>(action);
  };
  EXPECT_THAT(refused([&] { matmul(x({2, 3}), x({2, 3})); }), Has("matmul:", "(2, 3) and (2, 3)"));
  EXPECT_THAT(refused([&] { matmul(x({2, 2, 3}), x({5, 3, 2})); }), Has("matmul:", "(2,)", "(5,)"));
  EXPECT_THAT(refused([&] { matmul(x({2, 3}), x({3, 2}), {x({3})}); }), Has("(3,)", "(2, 2)"));
  EXPECT_THAT(refused([&] { conv2d(x({1, 4, 5, 5}), x({6, 3, 3, 3})); }),
              Has("conv2d:", "channels"));
  EXPECT_THAT(refused([&] { conv2d(x({1, 3, 2, 5}), x({6, 3, 3, 3})); }), Has("larger"));
  EXPECT_THAT(refused([&] { conv2d(x({1, 3, 5, 5}), x({6, 3, 3, 3}), {.stride = {0}}); }),
              Has("stride (0,)"));
  EXPECT_THAT(refused([&] { conv3d(x({1, 3, 5, 5}), x({6, 3, 3, 3})); }), Has("conv3d:", "5 axes"));
}

class LinearOnDouble : public Sandbox, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, LinearOnDouble, testing::Values("cuda", "hip"), parameter_name);

TEST_P(LinearOnDouble, BothSchedulesCompile) {
  if (gpu_double(GetParam()) == nullptr) GTEST_SKIP() << "a real GPU's driver is loaded";
  const auto engine = std::make_shared<Engine>(config);
  for (const Schedule schedule : {Schedule::gpu, Schedule::cpu}) {
    const Runtime on(Device::open(GetParam()), {.engine = engine, .schedule = schedule});
    matmul(empty({64, 64}, float64, on), empty({64, 64}, float64, on),
           {.activation = Activation::gelu});
    conv2d(empty({1, 8, 9, 9}, bfloat16, on), empty({8, 8, 3, 3}, bfloat16, on));
  }
  EXPECT_EQ(engine->stats().compiles, 4);
}

TEST_F(Sandbox, HalfPrecisionProductsUseNvidiasTensorCores) {
  const auto source =
      Template::from_file(source_file("runtime/kernels/product_gpu.cu"), "product_gpu");
  const auto ptx = [&](DType dtype, const char* target) {
    return std::string(
        compile(source, {dtype, false, 0, true, false, 64, 64, 16}, Target::parse(target)).code());
  };
  EXPECT_THAT(ptx(float16, "compute_90"), Has("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(ptx(bfloat16, "compute_80"),
              Has("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"));
  EXPECT_THAT(ptx(float16, "compute_75"), Has("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(ptx(float32, "compute_90"), Not(Has("mma.sync")));
}

}  // namespace
}  // namespace test
