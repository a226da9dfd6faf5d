// The model that guides the tuner's search.
#pragma once

#include <vector>

namespace kjit::tuner {

/// Guesses a function from a few of its values, and says how sure it is: a Gaussian process that
/// learns how much each axis matters. Fitting is cubic in the samples, so give it about a hundred.
class GaussianProcess {
 public:
  using Position = std::vector<double>;
  struct Sample {
    Position position;
    double value;
  };
  struct Guess {
    double mean;
    double deviation;
  };

  /// Needs a sample.
  explicit GaussianProcess(std::vector<Sample> samples);

  Guess at(const Position& position) const;
  /// Takes the guess there as a sample, which leaves less to learn nearby.
  void assume(const Position& position);

 private:
  double correlation(const Position& a, const Position& b) const;
  /// The correlations with the samples so far, through the inverse of the Cholesky factor.
  std::vector<double> whitened(const Position& position) const;
  void add(const Sample& sample);
  /// Factors the samples afresh, and returns how well the lengths explain them.
  double refit();

  std::vector<Sample> samples_;
  double mean_ = 0;
  double scale_ = 1;
  std::vector<double> lengths_;  ///< How far along each axis values stay alike.
  std::vector<std::vector<double>> factor_;
  std::vector<double> residuals_;  ///< The samples' values, whitened.
};

}  // namespace kjit::tuner
