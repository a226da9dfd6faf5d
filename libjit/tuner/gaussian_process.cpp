#include "tuner/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace kjit::tuner {
namespace {

/// The share of the variance that is the timer's noise, or too abrupt to learn.
constexpr double noise = 0.01;

double dot(const std::vector<double>& shorter, const std::vector<double>& longer) {
  return std::inner_product(shorter.begin(), shorter.end(), longer.begin(), 0.0);
}

}  // namespace

GaussianProcess::GaussianProcess(std::vector<Sample> samples)
    : samples_(std::move(samples)), lengths_(samples_.front().position.size(), 1) {
  const auto count = static_cast<double>(samples_.size());
  double variance = 0;
  for (const Sample& sample : samples_) mean_ += sample.value / count;
  for (const Sample& sample : samples_) variance += std::pow(sample.value - mean_, 2) / count;
  if (variance > 0) scale_ = std::sqrt(variance);

  double best = refit();
  for (int pass = 0; pass < 2; ++pass) {
    for (double& length : lengths_) {
      double chosen = length;
      for (const double tried : {0.25, 0.5, 1.0, 2.0, 4.0}) {
        length = tried;
        if (const double score = refit(); score > best) {
          best = score;
          chosen = tried;
        }
      }
      length = chosen;
    }
  }
  refit();
}

/// Matérn 3/2, which allows for the kinks that caches and registers put in a kernel's speed.
double GaussianProcess::correlation(const Position& a, const Position& b) const {
  double squares = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    const double apart = std::min(std::abs(a[axis] - b[axis]), 1.0) / lengths_[axis];
    squares += apart * apart;
  }
  const double distance = std::numbers::sqrt3 * std::sqrt(squares);
  return (1 + distance) * std::exp(-distance);
}

std::vector<double> GaussianProcess::whitened(const Position& position) const {
  std::vector<double> row;
  row.reserve(factor_.size() + 1);
  for (std::size_t i = 0; i < factor_.size(); ++i) {
    row.push_back((correlation(position, samples_[i].position) - dot(row, factor_[i])) /
                  factor_[i][i]);
  }
  return row;
}

void GaussianProcess::add(const Sample& sample) {
  std::vector<double> row = whitened(sample.position);
  row.push_back(std::sqrt(std::max(1 - dot(row, row), 0.0) + noise));
  residuals_.push_back(((sample.value - mean_) / scale_ - dot(residuals_, row)) / row.back());
  factor_.push_back(std::move(row));
}

// The log of the samples' likelihood, and of a prior that keeps a few samples from ruling out an
// axis.
double GaussianProcess::refit() {
  factor_.clear();
  residuals_.clear();
  for (const Sample& sample : samples_) add(sample);
  double score = -dot(residuals_, residuals_) / 2;
  for (const std::vector<double>& row : factor_) score -= std::log(row.back());
  for (const double length : lengths_) score -= std::pow(std::log(length / 0.7), 2);
  return score;
}

GaussianProcess::Guess GaussianProcess::at(const Position& position) const {
  const std::vector<double> row = whitened(position);
  return {mean_ + scale_ * dot(row, residuals_),
          scale_ * std::sqrt(std::max(1 - dot(row, row), 1e-9))};
}

void GaussianProcess::assume(const Position& position) {
  samples_.push_back({position, at(position).mean});
  add(samples_.back());
}

}  // namespace kjit::tuner
