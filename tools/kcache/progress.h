#pragma once

#include <kjit/batch.h>

#include <chrono>

namespace kcache {

/// Shows progress on stderr: a bar on a terminal, and in a log a line every few seconds.
class ProgressDisplay {
 public:
  ProgressDisplay();
  void update(const kjit::Progress& progress);
  /// Call before printing anything else.
  void clear() const;

 private:
  using Clock = std::chrono::steady_clock;
  bool is_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
};

}  // namespace kcache
