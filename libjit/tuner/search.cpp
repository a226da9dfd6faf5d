#include "tuner/search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace kjit::tuner {
namespace {

constexpr std::size_t random_start = 8;
/// These two keep a step of the search far quicker than a compile, in a space of any size.
constexpr std::size_t most_samples = 96;
constexpr std::size_t most_considered = 1024;

/// By how much a guess can be expected to beat `best`.
double expected_gain(GaussianProcess::Guess guess, double best) {
  const double z = (guess.mean - best) / guess.deviation;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return guess.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

}  // namespace

Search::Search(const Space& space, std::uint32_t seed)
    : space_(space), random_(seed), is_tried_(space.points().back() + 1) {}

void Search::note(Point point, double rate) {
  if (is_tried_[point]) return;
  is_tried_[point] = true;
  tried_.push_back({point, rate});
}

std::vector<Point> Search::next_in_order(std::size_t count) const {
  std::vector<Point> next;
  if (!is_tried_[space_.default_point()]) next.push_back(space_.default_point());
  for (const Point point : space_.points()) {
    if (next.size() >= count) break;
    if (!is_tried_[point] && point != space_.default_point()) next.push_back(point);
  }
  return next;
}

std::vector<Point> Search::at_random(std::size_t count) {
  std::vector<Point> all = next_in_order(untried());
  const std::size_t first_free = is_tried_[space_.default_point()] ? 0 : 1;
  count = std::min(count, all.size());
  for (std::size_t i = first_free; i < count; ++i) {
    std::swap(all[i], all[i + random_() % (all.size() - i)]);
  }
  all.resize(count);
  return all;
}

/// Of rates rather than times, so that how slow the slow variants are hardly shapes it.
GaussianProcess Search::model() const {
  std::vector<Tried> kept(tried_.rbegin(), tried_.rend());
  if (kept.size() > most_samples) {  // The latest, and the fastest of the rest.
    std::ranges::sort(kept.begin() + most_samples / 2, kept.end(), std::greater{}, &Tried::rate);
    kept.resize(most_samples);
  }
  std::vector<GaussianProcess::Sample> samples;
  samples.reserve(kept.size());
  for (const auto& [point, rate] : kept) samples.push_back({space_.position(point), rate});
  return GaussianProcess(std::move(samples));
}

std::vector<Point> Search::next_guided(std::size_t count) {
  if (tried_.size() < random_start) return at_random(count);
  const Tried best = std::ranges::max(tried_, {}, &Tried::rate);
  std::vector<Point> considered = at_random(most_considered);
  for (const Point point : space_.neighbours(best.point)) {
    if (considered.size() >= 2 * most_considered) break;
    if (!is_tried_[point] && std::ranges::count(considered, point) == 0) {
      considered.push_back(point);
    }
  }

  GaussianProcess guesses = model();
  std::vector<Point> next;
  while (next.size() < count && !considered.empty()) {
    std::vector<double> gains;
    gains.reserve(considered.size());
    for (const Point point : considered) {
      gains.push_back(expected_gain(guesses.at(space_.position(point)), best.rate));
    }
    next.push_back(considered.begin()[std::ranges::max_element(gains) - gains.begin()]);
    std::erase(considered, next.back());
    guesses.assume(space_.position(next.back()));
  }
  return next;
}

}  // namespace kjit::tuner
