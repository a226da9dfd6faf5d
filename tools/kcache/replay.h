// Reads requests from stored entries, for `prewarm --from`.
#pragma once

#include <kjit/kjit.h>

#include <set>
#include <string>
#include <vector>

namespace kcache {

/// The requests that the recipes of a cache or bundle stand for, made one at a time.
class Replay {
 public:
  /// Without `targets`, each recipe keeps its own. A recipe is skipped for a target that its
  /// language can't be built for.
  Replay(const std::string& path, const std::vector<kjit::Target>& targets);

  std::size_t size() const { return items_.size(); }
  kjit::Request at(std::size_t index) const;

  struct Refusal {
    std::string request;
    std::string cause;
  };
  /// Array kernels whose counterparts on a target can't be told.
  std::vector<Refusal> refusals;

 private:
  struct Item {
    kjit::EntrySummary entry;
    kjit::Target target;
    std::size_t variant;  ///< Among those that the entry stands for there.
  };

  void add(const kjit::EntrySummary& entry, const kjit::Request& recipe,
           const kjit::Target& target);

  kjit::Cache cache_;
  std::vector<Item> items_;
  std::set<std::size_t> array_kernels_;  ///< Hashes, since several entries may stand for one.
};

}  // namespace kcache
