// Enumerates a tuning task's variants.
#pragma once

#include <kjit/key.h>
#include <kjit/tune.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace kjit::tuner {

/// A combination's number: its value on each axis is a digit, the last axis's the lowest.
using Point = std::uint32_t;

/// The variants that a task allows.
class Space {
 public:
  static constexpr std::size_t most_combinations = 1'000'000;

  /// Throws InvalidArgument.
  explicit Space(const TuningTask& task);

  /// Ascending.
  const std::vector<Point>& points() const { return points_; }
  Point default_point() const { return default_; }
  Variant variant(Point point) const;
  std::optional<Point> point_of(const Variant& variant) const;
  /// Equal for equal spaces.
  Digest digest() const;

  std::size_t rank() const { return axes_.size(); }
  /// Where the point lies on each axis. Numbers run from 0 to 1. Other values have no order, so
  /// they lie whole steps apart, and a distance above 1 is to be taken as 1.
  std::vector<double> position(Point point) const;
  /// The allowed points that differ from this one on one axis.
  std::vector<Point> neighbours(Point point) const;

 private:
  struct Axis {
    std::string name;
    std::vector<std::string> values;
    bool is_ordered;
    std::size_t stride = 1;

    std::size_t digit(Point point) const { return point / stride % values.size(); }
    std::size_t digit(const std::string& value) const;
  };

  void add_axis(const TuningTask::Axis& given);
  Point first_like(const Variant& wanted) const;

  std::vector<Axis> axes_;
  std::vector<Point> points_;
  Point default_ = 0;
};

}  // namespace kjit::tuner
