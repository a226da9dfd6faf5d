// The order in which the tuner tries variants.
#pragma once

#include <random>
#include <vector>

#include "tuner/gaussian_process.h"
#include "tuner/space.h"

namespace kjit::tuner {

/// Chooses the variants to try next. The default comes first, and none comes twice.
class Search {
 public:
  explicit Search(const Space& space, std::uint32_t seed = 1);

  /// Runs per second, or zero for a variant that doesn't work.
  void note(Point point, double rate);
  std::size_t untried() const { return space_.points().size() - tried_.size(); }

  /// In order, for when all will be tried.
  std::vector<Point> next_in_order(std::size_t count) const;
  /// Those that promise most, by a model of the rates so far; or while there are few, at random.
  std::vector<Point> next_guided(std::size_t count);

 private:
  struct Tried {
    Point point;
    double rate;
  };

  std::vector<Point> at_random(std::size_t count);
  GaussianProcess model() const;

  const Space& space_;
  std::mt19937 random_;
  std::vector<Tried> tried_;
  std::vector<bool> is_tried_;
};

}  // namespace kjit::tuner
