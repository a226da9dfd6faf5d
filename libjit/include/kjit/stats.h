#pragma once

#include <kjit/export.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace kjit {

/// Counters, of one engine or of a cache's whole life.
struct KJIT_API Stats {
  std::uint64_t memory_hits = 0;
  std::uint64_t bundle_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t remote_hits = 0;

  std::uint64_t misses_new = 0;
  std::uint64_t misses_header = 0;    ///< A header differs from every stored entry's.
  std::uint64_t misses_compiler = 0;  ///< Stored, but by another compiler.
  std::uint64_t misses_evicted = 0;
  std::uint64_t misses_damaged = 0;
  std::uint64_t misses_forced = 0;

  std::uint64_t compiles = 0;  ///< Requests built, alone or in a batch.
  std::uint64_t failures = 0;  ///< Requests that a compiler rejected or died on.
  /// OpenCL's second stage, from SPIR-V to the device's code. It is no hit, miss or compile.
  std::uint64_t device_builds = 0;
  std::uint64_t workers_started = 0;
  std::uint64_t evictions = 0;
  std::uint64_t remote_uploads = 0;  ///< Entries.
  std::uint64_t remote_refused = 0;  ///< Replies that were changed, swapped, unsigned or cut short.
  std::uint64_t remote_faults = 0;   ///< Times that the store failed, and was left alone a while.
  std::uint64_t compile_microseconds = 0;
  /// What the bundle, disk and remote hits took to compile.
  std::uint64_t saved_microseconds = 0;

  /// Every counter with its name, in the order above.
  std::vector<std::pair<std::string_view, std::uint64_t>> items() const;
};

}  // namespace kjit
