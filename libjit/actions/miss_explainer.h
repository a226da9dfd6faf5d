// Says why an action missed, by comparing it with stored entries and choosing the nearest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actions/action.h"
#include "cache/tier.h"

namespace kjit::actions {

/// The caller makes the keys of these kinds, so nothing can be said of how two of them differ.
constexpr bool has_opaque_key(ActionKind kind) {
  return kind == ActionKind::bytes || kind == ActionKind::replaceable_bytes;
}

/// Keeps the differences from the nearest of the entries that it is shown. One for the same vendor
/// is nearer than any for another.
class NearestEntry {
 public:
  explicit NearestEntry(Inputs inputs) : inputs_(std::move(inputs)) {}

  const Inputs& inputs() const { return inputs_; }

  /// `read_blob` gives the entry's texts. `add_more` adds what differs besides recipe and target.
  void consider(const cache::Entry& entry, const std::function<Bytes(Digest)>& read_blob,
                const std::function<void(std::vector<std::string>&)>& add_more = {});

  /// One sentence for each thing that keeps the nearest entry so far from serving.
  const std::optional<std::vector<std::string>>& nearest() const { return nearest_; }

 private:
  /// Whether it is another vendor's, the count of differences, and whether it would not run.
  using Distance = std::tuple<bool, std::size_t, bool>;

  const Inputs inputs_;
  std::optional<std::vector<std::string>> nearest_;
  Distance distance_;
};

/// Compares an action's files and tool too.
class MissExplainer : public NearestEntry {
 public:
  explicit MissExplainer(Action& action) : NearestEntry(action.inputs()), action_(action) {}

  /// `tier` has the entry's blobs.
  void compare(const cache::Entry& entry, cache::Tier& tier, bool other_tool_may_serve);

 private:
  Action& action_;
};

}  // namespace kjit::actions
