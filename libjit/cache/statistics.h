// An engine's counters. The local cache adds them to those of its whole life.
#pragma once

#include <mutex>

#include "cache/local_database.h"
#include "core/counters.h"

namespace kjit::cache {

class Statistics {
 public:
  explicit Statistics(LocalDatabase& database) : database_(database) {}

  void count(Counter counter, std::uint64_t amount = 1) {
    if (amount == 0) return;
    database_.defer([&](LocalDatabase::Deferred& writes) { writes.counters.*counter += amount; });
    const std::lock_guard lock(mutex_);
    totals_.*counter += amount;
  }

  Stats totals() const {
    const std::lock_guard lock(mutex_);
    return totals_;
  }

 private:
  LocalDatabase& database_;
  mutable std::mutex mutex_;
  Stats totals_;
};

}  // namespace kjit::cache
