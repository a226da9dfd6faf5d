#include "spelling.h"

#include <algorithm>
#include <cctype>
#include <tuple>

namespace kcache {
namespace {

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
std::size_t distance(const std::string& a, const std::string& b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i == 0 || j == 0 ? i + j
                                    : std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                                cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string nearest(const std::string& word, const std::vector<std::string>& choices) {
  constexpr std::size_t longest_word = 100;
  std::string best;
  std::size_t least = 2 + word.size() / 4;
  for (const std::string& choice : choices) {
    const std::size_t steps = word.size() > longest_word ? least : distance(word, choice);
    if (steps < least) std::tie(best, least) = std::pair(choice, steps);
  }
  return best;
}

std::string suggestion(const std::string& word, const std::vector<std::string>& choices) {
  const std::string best = nearest(word, choices);
  return best.empty() || best == word ? "" : "; did you mean '" + best + "'?";
}

}  // namespace kcache
