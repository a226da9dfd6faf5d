// The interface through which stored entries are found, wherever they are kept.
#pragma once

#include <vector>

#include "cache/entry.h"

namespace kjit::cache {

struct Candidate {
  std::int64_t id = 0;
  Entry entry;
  Bytes code;
};

struct Candidates {
  std::vector<Candidate> entries;  ///< The newest first.
  std::vector<std::int64_t> damaged;
};

/// A place that keeps entries. Safe to share between threads. A tier reports its own faults to the
/// log, never throws, and never returns bytes that fail their checksum.
class Tier {
 public:
  virtual ~Tier() = default;

  virtual Origin origin() const = 0;
  virtual Candidates find(const Key& key) = 0;
  /// Null if it is missing or damaged.
  virtual Bytes blob(Digest digest) = 0;
  /// The most recently used entries with this file or entry name, to explain a miss by. Those for
  /// the target's vendor come first.
  virtual std::vector<Entry> similar(const Recipe& recipe, std::string_view target) = 0;
};

}  // namespace kjit::cache
