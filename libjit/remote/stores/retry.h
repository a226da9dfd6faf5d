// Paces the attempts of one exchange with a store that is busy or failing over.
#pragma once

#include <algorithm>
#include <chrono>

#include "base/hash.h"
#include "remote/stores/deadline.h"

namespace kjit::remote {

/// Exponential back-off. Each pause is random, so that nodes that were refused together don't come
/// back together.
class Retry {
 public:
  /// Pauses before another attempt, or returns false if none fits the deadline. The pauses grow
  /// only while attempts get nowhere. Throws Cancelled.
  bool pause(Deadline& deadline, bool made_progress, std::chrono::milliseconds at_least = {}) {
    using namespace std::chrono_literals;
    const auto left = deadline.left();
    if (left < 10ms || at_least >= left) return false;
    if (!made_progress) longest_ = std::min<std::chrono::milliseconds>(2 * longest_, 1s);
    const auto most = std::min(longest_, left / 2);
    const auto percent = static_cast<int>(25 + random_digest().low % 76);
    deadline.pause(std::max(at_least, most * percent / 100));
    return true;
  }

 private:
  std::chrono::milliseconds longest_{25};
};

}  // namespace kjit::remote
