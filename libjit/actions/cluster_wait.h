// Paces a node that waits while another machine holds an action's cluster lease.
#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <thread>

#include "actions/wait.h"

namespace kjit::actions {

class ClusterWait {
 public:
  explicit ClusterWait(Wait wait) : wait_(std::move(wait)) {}

  /// Pauses before the next try for the lease. Returns false when it is time to go ahead without.
  bool pause_for(const std::string& holder) {
    using namespace std::chrono_literals;
    holders_.insert(holder);
    if (holders_.size() > most_holders) return false;
    if (!wait_.poll()) {
      wait_.report_giving_up();
      return false;
    }
    // A short compile is noticed soon, and a long one is asked about once a second.
    std::this_thread::sleep_for(std::clamp<os::Clock::duration>(wait_.elapsed() / 4, 20ms, 1s));
    return true;
  }

 private:
  /// When this many holders have left nothing of use, the action is failing, or they have other
  /// headers. Thousands of nodes must not find that out one after another.
  static constexpr std::size_t most_holders = 4;

  Wait wait_;
  std::set<std::string> holders_;
};

}  // namespace kjit::actions
