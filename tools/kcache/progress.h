// The progress display of long commands.
#pragma once

#include <kjit/batch.h>

#include <chrono>
#include <string>
#include <string_view>

namespace kcache {

/// Shows progress on stderr: a bar on a terminal, and in a log a line every few seconds.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::string command);
  void update(const kjit::Progress& progress);
  /// `details` follow the two numbers.
  void update(std::size_t done, std::size_t total, const std::string& details);
  /// Call before printing anything else.
  void clear() const;
  void warn(std::string_view message) const;

 private:
  using Clock = std::chrono::steady_clock;
  std::string command_;
  bool is_terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_line_ = start_;
};

/// From now on a first SIGINT or SIGTERM only sets `is_interrupted`, and a second ends the program.
void catch_interruptions();
bool is_interrupted();

}  // namespace kcache
