// The trials of a tuning, as they are stored.
#pragma once

#include <kjit/key.h>
#include <kjit/tune.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kjit::tuner {

/// What is known of one task. docs/format.md describes its bytes.
struct Record {
  Digest task;  ///< Covers the space and the task's version.
  std::uint64_t variants = 0;
  std::chrono::microseconds spent{};
  std::vector<Trial> trials;
  /// Those among the trials on which the compiler gave no verdict. A later run tries them again.
  std::vector<Variant> undecided;

  /// The fastest that works, or null.
  const Trial* best() const;
  std::vector<Trial> ranking() const;
  /// Whether nothing more is to be tried.
  bool meets(const TuningTask::Budget& budget) const;

  std::string bytes() const;
  /// Nothing for bytes of another format.
  static std::optional<Record> from(std::string_view bytes);
};

}  // namespace kjit::tuner
