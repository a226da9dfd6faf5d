// Says why an action missed, by comparing it with stored entries and choosing the nearest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actions/action.h"
#include "cache/tier.h"

namespace kjit::actions {

class MissExplainer {
 public:
  explicit MissExplainer(Action& action) : action_(action), inputs_(action.inputs()) {}

  const Recipe& recipe() const { return inputs_.recipe; }
  /// `tier` has the entry's blobs.
  void compare(const cache::Entry& entry, cache::Tier& tier, bool other_tool_may_serve);
  /// One sentence for each thing that keeps the nearest entry so far from serving.
  const std::optional<std::vector<std::string>>& nearest() const { return nearest_; }

 private:
  Action& action_;
  const Inputs inputs_;
  std::optional<std::vector<std::string>> nearest_;
};

}  // namespace kjit::actions
