// The lifetime of memory that arrays borrow.
#pragma once

#include <deque>
#include <list>

#include "memory/pool.h"

namespace kjit::runtime {

/// Keeps the owners of other libraries' memory until the work on it has ended.
class Owners {
 public:
  Owners() = default;
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;
  /// Waits for the work.
  ~Owners();

  void keep(std::shared_ptr<void> owner, Block& block, const ScopeRef& scope) noexcept;
  void drop_finished();

 private:
  std::mutex mutex_;
  std::deque<std::pair<Event, std::shared_ptr<void>>> kept_;
  std::vector<std::shared_ptr<void>> kept_for_good_;
  std::list<std::pair<GraphRef, std::shared_ptr<void>>> kept_for_graphs_;
};

}  // namespace kjit::runtime
