// The arrays. Functions are fused where they can be, since each kernel costs a compile.
#include <gtest/gtest.h>
#include <kjit/array.h>
#include <kjit/kjit.h>

#include <cmath>

namespace {

using namespace kjit;
using Floats = std::vector<float>;
/// Arrays of one element, and what each must hold.
using Results = std::vector<std::pair<Array, double>>;

Floats floats(const Array& x) { return x.to_vector<float>(); }

void expect_all(Results (*make)(const Array& x, const Array& y), const Array& x, const Array& y) {
  const Results results = fuse([&] {
    Results made = make(x, y);
    for (auto& [array, expected] : made) array = astype(array, float32);
    return made;
  })();
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_NEAR(results[i].first.item<float>(), results[i].second, 1e-4) << "result " << i;
  }
}

// clang-format off
Results of_floats(const Array& x, const Array& y) {  // 0.5 and 2
  return {{positive(x), 0.5}, {negative(x), -0.5}, {abs(-x), 0.5}, {sign(+x), 1}, {square(x), 0.25},
          {reciprocal(x), 2}, {real(x), 0.5}, {imag(x), 0}, {conj(x), 0.5}, {floor(x), 0},
          {ceil(x), 1}, {trunc(x), 0}, {round(x), 0}, {sqrt(x), 0.70711}, {exp(x), 1.64872},
          {expm1(x), 0.64872}, {log(x), -std::log(2)}, {log1p(x), 0.40547}, {log2(x), -1},
          {log10(x), -0.30103}, {sin(x), 0.47943}, {cos(x), 0.87758}, {tan(x), 0.5463},
          {asin(x), 0.5236}, {acos(x), 1.0472}, {atan(x), 0.46365}, {sinh(x), 0.5211},
          {cosh(x), 1.12763}, {tanh(x), 0.46212}, {asinh(x), 0.48121}, {acosh(y), 1.31696},
          {atanh(x), 0.54931}, {isnan(x), 0}, {isinf(x), 0}, {isfinite(x), 1}, {signbit(x), 0},
          {add(x, y), 2.5}, {subtract(x, 1), -0.5}, {multiply(3, y), 6}, {divide(x, y), 0.25},
          {floor_divide(y, x), 4}, {remainder(x, y), 0.5}, {pow(y, x), std::sqrt(2)},
          {maximum(x, y), 2}, {minimum(x, y), 0.5}, {atan2(x, y), 0.24498}, {hypot(x, y), 2.06155},
          {copysign(x, -1), -0.5}, {logaddexp(x, y), 2.20141}, {nextafter(x, y), 0.5},
          {where(x < y, x, 3), 0.5}, {(x + y) * 2 - 1 / x, 3}};
}

Results of_integers(const Array& x, const Array& y) {  // 6 and 3
  return {{equal(x, y), 0}, {not_equal(x, y), 1}, {less(x, y), 0}, {less_equal(x, y), 0},
          {greater(x, y), 1}, {greater_equal(x, y), 1}, {logical_not(x == y), 1},
          {logical_and(x != y, x <= y), 0}, {logical_or(x > y, x < y), 1},
          {logical_xor(x >= y, x > 0), 0}, {bitwise_invert(x), -7}, {bitwise_and(x, y), 2},
          {bitwise_or(x, y), 7}, {bitwise_xor(x, y), 5}, {bitwise_left_shift(x, y), 48},
          {bitwise_right_shift(x, 1), 3}, {((~x & 15) | ((y << 4) ^ (x >> 1))) % 50, 9}};
}
// clang-format on

TEST(Arrays, ComputeEachElement) {
  expect_all(of_floats, asarray(Floats{0.5}), asarray(Floats{2}));
  expect_all(of_integers, asarray(std::vector{6}), asarray(std::vector{3}));
  EXPECT_EQ(result_type(int8, float32), float32);
}

TEST(Arrays, AreMadeAndViewed) {
  const Array x = reshape(arange(0, 4, 1, float32), {2, -1});
  EXPECT_TRUE(x.dtype() == float32 && x.rank() == 2 && x.size() == 4 && x.is_contiguous());
  EXPECT_TRUE(x.shape() == Extents(2, 2) && permute_dims(x, {1, 0}).strides() == Extents({1, 2}));
  EXPECT_TRUE(broadcast_to(x, {3, 2, 2}).is_read_only() && empty({0}, int8).size() == 0);
  EXPECT_EQ(x(NewAxis{}, Ellipsis{}).rank(), 3);
  EXPECT_THROW(x.index({2}), OutOfRange);

  const Array row = x(1, Slice{.start = 0, .stop = 2, .step = 1});
  EXPECT_EQ(floats(Array::wrap(row.memory(), {2}, {1}, row.offset(), row.runtime(), nullptr)),
            row.buffer().to_vector<float>());
  row.assign(full({2}, 5, float32));
  row.update(add, ones({2}, float32));
  row += zeros({2}, float32);
  EXPECT_EQ(floats(x.copy()), (Floats{0, 1, 6, 6}));

  Floats host{7, 8};
  const Array joined = concatenate({Array::from_host(host.data(), {2}, float32), row}, 0);
  take(joined, asarray(std::vector{2, 1}), 0).read(host.data(), 8);
  EXPECT_EQ(host, (Floats{6, 8}));
  EXPECT_EQ(floats(eye(2, 2, 1, float32)), (Floats{0, 1, 0, 0}));
}

TEST(Arrays, Reduce) {
  const Array x = asarray(Floats{3, 1, 2});
  EXPECT_EQ(floats(sum(x, Axes(0), true)), Floats{6});
  EXPECT_TRUE(prod(x).item<float>() == 6 && mean(x, {0}).item<float>() == 2);
  EXPECT_TRUE(min(x).item<float>() == 1 && max(x).item<float>() == 3);
  EXPECT_TRUE(argmin(x).item<std::int64_t>() == 1 && argmax(x).item<std::int64_t>() == 0);
  EXPECT_TRUE(any(x).item<bool>() && all(x).item<bool>());
  EXPECT_EQ(floats(cumulative_sum(x, 0)), (Floats{3, 4, 6}));

  ElementwiseKernel("float a, float* x", "x[i] = twice(a * x[i]) + n",
                    "#define twice(v) 2 * v")({1, x});
  const ReductionKernel norm(float32, "0", "a + b", "x[i] * x[i]", "const float* x", "");
  EXPECT_EQ(norm({x}, {}, false).item<float>(), 81 + 25 + 49);
}

TEST(Arrays, Multiply) {
  const Array x = reshape(asarray(Floats{1, -2}), {1, 2}), w = full({1}, 3, float32);
  const Epilogue epilogue{.bias = w, .activation = Activation::relu};
  const Convolution how{.stride = {1}, .padding = {0}, .dilation = {1}, .groups = 1};
  EXPECT_EQ(floats(conv2d(reshape(x, {1, 1, 1, 2}), reshape(w, {1, 1, 1, 1}), how, epilogue)),
            (Floats{6, 0}));
  EXPECT_EQ(floats(conv3d(reshape(x, {1, 1, 1, 1, 2}), reshape(w, {1, 1, 1, 1, 1}), how, epilogue)),
            (Floats{6, 0}));
  static_assert(Activation::none != Activation::gelu && Activation::gelu != Activation::silu);

  const UseTuning tuning({.trials = 1}, [](const TuningProgress&) { return true; });
  EXPECT_EQ(floats(matmul(reshape(w, {1, 1}), x, {})), (Floats{3, -6}));
}

TEST(Arrays, LiveInRuntimes) {
  const Device device = Runtime().device();
  const Runtime own(device, {.engine = default_engine(),
                             .schedule = Schedule::cpu,
                             .allocate = nullptr,
                             .release = nullptr});
  static_assert(Schedule::automatic != Schedule::gpu);
  EXPECT_EQ(&own.engine(), &Runtime(device).engine());
  const Stream stream = device.create_stream();
  const UseStream use(stream);
  const UseExactShapes exact;
  EXPECT_TRUE(own.stream() == stream);

  const Array x = -asarray(Floats{1}).copy_to(own);
  own.synchronize();
  own.release_idle_memory();
  const RuntimeStats s = own.stats();
  EXPECT_TRUE(s.launches > 0 && s.allocations > 0 && s.bytes_in_use > 0 && s.bytes_idle == 0);
  own.limit_memory(1'000'000);
  EXPECT_THROW(empty({1'000'000}, float32, own), OutOfMemory);
}

}  // namespace
