// What a local cache remembers of its use: who hit each entry, and the latest misses. Its tables
// are added at the first write, and a release that doesn't know them passes them by.
#pragma once

#include <kjit/key.h>

#include <string>
#include <vector>

#include "cache/sqlite.h"

namespace kjit::cache {

struct Miss {
  std::int64_t time = 0;
  std::string program{};
  std::string name{};
  Key key{};
  std::string cause{};   ///< The name of its counter, without `misses_`.
  std::string detail{};  ///< Empty if finding it out would have slowed the compile.
};

/// Writes need the caller's transaction.
class Activity {
 public:
  explicit Activity(Connection& database) : db_(database) {}

  /// The next two need this first.
  void create();
  /// With no hits, it notes that the program stored the entry.
  void add_hits(std::int64_t entry, std::string_view program, std::uint64_t hits);
  void add_miss(const Miss& miss, std::int64_t most_kept);

  /// Each program with its hits, in the order in which they first had the entry.
  std::vector<std::pair<std::string, std::uint64_t>> hits(std::int64_t entry);
  /// The newest first.
  std::vector<Miss> misses(std::int64_t limit);

  void zero_hits();
  void drop();

 private:
  bool exists();

  Connection& db_;
};

}  // namespace kjit::cache
