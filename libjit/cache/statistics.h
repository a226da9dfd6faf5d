// An engine's counters. The local cache adds them to those of its whole life.
#pragma once

#include <mutex>

#include "cache/local_database.h"
#include "core/counters.h"
#include "os/program_name.h"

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

  /// Adds the time and the program.
  void note_miss(Miss miss) {
    miss.time = now_in_microseconds();
    miss.program = os::program_name();
    database_.defer(
        [&](LocalDatabase::Deferred& writes) { writes.misses.push_back(std::move(miss)); });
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
