#pragma once

#include <kjit/array.h>

#include <complex>
#include <random>

#include "support/sandbox.h"

// Arrays beside a plain copy on the host, for results to be checked against.
namespace test {

/// Holds any element that these tests make.
using Value = std::complex<double>;
using Values = std::vector<Value>;

/// Converts on the host, without a kernel. float16 and bfloat16 take only what they hold exactly.
Array array_from(const Values& values, const Extents& shape, DType dtype, const Runtime& on);
Values values_of(const Array& array);

std::int64_t count_of(const Extents& shape);
/// The position of each element of `to` in an array of the shape `from` that is broadcast to it.
std::vector<std::size_t> broadcast_positions(const Extents& from, const Extents& to);

/// A view, and where each of its elements is in the array that it was taken from.
struct Mirror {
  Array base;
  Array view;
  Values stored;
  std::vector<std::size_t> positions;

  Values values() const;
};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  /// From `low` to `high`, both included.
  std::int64_t roll(std::int64_t low, std::int64_t high);
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices.at(static_cast<std::size_t>(roll(0, std::ssize(choices) - 1)));
  }

  /// Sometimes empty, and sometimes with one long axis.
  Extents shape(std::int64_t most_axes, std::int64_t longest);
  /// A shape that broadcasts to this one.
  Extents part_of(Extents shape);
  /// Small whole numbers, in a view that may be transposed, stepped, reversed and offset.
  Mirror mirror(const Extents& shape, DType dtype, const Runtime& on);
  /// Fractions between 0.5 and 1.5, whose sums round.
  Array fractions(const Extents& shape, DType dtype, const Runtime& on);

 private:
  std::mt19937_64 engine_;
};

/// A suite that runs with the `cpu` and the `gpu` schedule, on the device that checks values.
class EachSchedule : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  EachSchedule();
  static Schedule schedule() {
    return GetParam() == std::string_view("gpu") ? Schedule::gpu : Schedule::cpu;
  }
  /// How many kernels an action launches.
  std::uint64_t launches(const std::function<void()>& action) const;

  const Runtime on;
  Dice dice{20261225};
};

#define ON_EACH_SCHEDULE(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "gpu"), parameter_name)

}  // namespace test
