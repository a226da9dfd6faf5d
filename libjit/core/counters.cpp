#include "core/counters.h"

namespace kjit {

std::vector<std::pair<std::string_view, std::uint64_t>> Stats::items() const {
  std::vector<std::pair<std::string_view, std::uint64_t>> named;
  named.reserve(all_counters.size());
  for (const auto& [name, counter] : all_counters) named.emplace_back(name, this->*counter);
  return named;
}

}  // namespace kjit
