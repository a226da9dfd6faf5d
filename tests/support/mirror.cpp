#include "support/mirror.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "support/gpu_double.h"

namespace test {
namespace {

struct Half {
  Half() = default;
  explicit Half(double x) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(x) * 0x1p-112F);
    bits = static_cast<std::uint16_t>((wide >> 16 & 0x8000) | (wide >> 13 & 0x7fff));
  }
  explicit operator double() const {
    return std::bit_cast<float>((bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13) * 0x1p112F;
  }
  std::uint16_t bits;
};

struct BFloat {
  BFloat() = default;
  explicit BFloat(double x)
      : bits(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(x)) >>
                                        16)) {}
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  std::uint16_t bits;
};

void with_type(DType dtype, const auto& use) {
  // NOLINTBEGIN(bugprone-branch-clone): they differ in type.
  switch (dtype) {
    case bool_: return use(bool());
    case int8: return use(std::int8_t());
    case int16: return use(std::int16_t());
    case int32: return use(std::int32_t());
    case int64: return use(std::int64_t());
    case uint8: return use(std::uint8_t());
    case uint16: return use(std::uint16_t());
    case uint32: return use(std::uint32_t());
    case uint64: return use(std::uint64_t());
    case float16: return use(Half());
    case bfloat16: return use(BFloat());
    case float32: return use(float());
    case float64: return use(double());
    case complex64: return use(std::complex<float>());
    case complex128: return use(std::complex<double>());
    default: FAIL() << "no host type";
  }
  // NOLINTEND(bugprone-branch-clone)
}

template <class T>
constexpr bool is_complex = dtype_of<T>() == complex64 || dtype_of<T>() == complex128;

/// The sum of each coordinate times its stride, for every element in row-major order.
std::vector<std::size_t> strided(const Extents& shape, const Extents& strides, std::int64_t first) {
  std::vector<std::size_t> positions(static_cast<std::size_t>(count_of(shape)));
  for (std::size_t flat = 0; flat < positions.size(); ++flat) {
    auto rest = static_cast<std::int64_t>(flat);
    std::int64_t position = first;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      position += rest % shape[axis] * strides[axis];
    }
    positions[flat] = static_cast<std::size_t>(position);
  }
  return positions;
}

}  // namespace

Array array_from(const Values& values, const Extents& shape, DType dtype, const Runtime& on) {
  std::string bytes;
  with_type(dtype, [&]<class T>(T element) {
    for (const Value value : values) {
      if constexpr (is_complex<T>) {
        element = T(value);
      } else {
        element = T(value.real());
      }
      bytes.append(reinterpret_cast<const char*>(&element), sizeof element);
    }
  });
  return Array::from_host(bytes.data(), shape, dtype, on);
}

Values values_of(const Array& array) {
  Values values;
  std::string bytes(static_cast<std::size_t>(array.size()) * size_of(array.dtype()), '\0');
  array.read(bytes.data(), bytes.size());
  with_type(array.dtype(), [&]<class T>(T element) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof element) {
      std::memcpy(static_cast<void*>(&element), &bytes[at], sizeof element);
      values.emplace_back(static_cast<std::conditional_t<is_complex<T>, T, double>>(element));
    }
  });
  return values;
}

std::int64_t count_of(const Extents& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

std::vector<std::size_t> broadcast_positions(const Extents& from, const Extents& to) {
  Extents strides(to.size());
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.size(); stride *= from[from.size() - back++]) {
    strides[to.size() - back] = from[from.size() - back] == 1 ? 0 : stride;
  }
  return strided(to, strides, 0);
}

Values Mirror::values() const {
  Values all(positions.size());
  std::ranges::transform(positions, all.begin(), [&](std::size_t at) { return stored[at]; });
  return all;
}

std::int64_t Dice::roll(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
}

Extents Dice::shape(std::int64_t most_axes, std::int64_t longest) {
  Extents extents(static_cast<std::size_t>(roll(0, most_axes)));
  for (std::int64_t& extent : extents) extent = roll(0, 40) == 0 ? 0 : roll(1, 4);
  if (!extents.empty() && roll(0, 1) == 0) {
    const std::int64_t others = std::max<std::int64_t>(count_of(extents), 1);
    extents[static_cast<std::size_t>(roll(0, std::ssize(extents) - 1))] =
        roll(1, longest / others + 1);
  }
  return extents;
}

Extents Dice::part_of(Extents shape) {
  if (roll(0, 1) == 0) return shape;
  shape.erase(shape.begin(), shape.begin() + roll(0, std::ssize(shape) / 2));
  for (std::int64_t& extent : shape) extent = roll(0, 2) == 0 ? 1 : extent;
  return shape;
}

Mirror Dice::mirror(const Extents& shape, DType dtype, const Runtime& on) {
  const std::size_t rank = shape.size();
  const bool is_plain = roll(0, 2) == 0;
  Extents order(rank);  // For each axis of the view, the base's.
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < rank && !is_plain; ++i) {
    std::swap(order[i], order[static_cast<std::size_t>(roll(0, static_cast<std::int64_t>(i)))]);
  }

  Extents base_shape(rank);
  std::vector<Slice> slices(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t step = is_plain ? 1 : pick<std::int64_t>({1, 1, 1, -1, 2, -3});
    const std::int64_t margin = is_plain || shape[axis] == 0 ? 0 : roll(0, 1);
    const std::int64_t extent =
        shape[axis] == 0 ? 0 : (shape[axis] - 1) * std::abs(step) + 1 + margin;
    base_shape[static_cast<std::size_t>(order[axis])] = extent;
    slices[axis] = {step > 0 ? margin : extent - 1 - margin, {}, step};
  }
  Extents strides(rank);
  std::int64_t first = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t stride = count_of({base_shape.begin() + order[axis] + 1, base_shape.end()});
    strides[axis] = stride * slices[axis].step;
    first += stride * *slices[axis].start;
  }

  const bool is_signed = result_type(dtype, int8) == dtype;
  const bool has_imaginary = result_type(dtype, complex64) == dtype;
  Values stored(static_cast<std::size_t>(count_of(base_shape)));
  for (Value& value : stored) {
    value = {static_cast<double>(roll(is_signed ? -5 : 0, dtype == bool_ ? 1 : 5)),
             static_cast<double>(has_imaginary ? roll(-5, 5) : 0)};
  }
  const Array base = array_from(stored, base_shape, dtype, on);
  return {base, permute_dims(base, order).index({slices.begin(), slices.end()}), std::move(stored),
          strided(shape, strides, first)};
}

Array Dice::fractions(const Extents& shape, DType dtype, const Runtime& on) {
  Values values(static_cast<std::size_t>(count_of(shape)));
  for (Value& value : values) value = 0.5 + static_cast<double>(engine_() >> 11) * 0x1p-53;
  return array_from(values, shape, dtype, on);
}

EachSchedule::EachSchedule()
    : on(Device::open(value_device()),
         {.engine = std::make_shared<Engine>(config), .schedule = schedule()}) {}

std::uint64_t EachSchedule::launches(const std::function<void()>& action) const {
  const std::uint64_t before = on.stats().launches;
  action();
  return on.stats().launches - before;
}

}  // namespace test
