#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace soak {

/// What this process and its workers hold at one moment.
struct Usage {
  std::uint64_t host_kb = 0;  ///< Resident, less the pages of files.
  std::uint64_t largest_worker_kb = 0;
  std::uint64_t mappings = 0;
  std::uint64_t descriptors = 0;
  std::uint64_t threads = 0;
  std::uint64_t processes = 0;  ///< Children, zombies included.
  std::uint64_t cache_kb = 0;
  std::uint64_t files = 0;  ///< In the cache's folder and the temporary one.

  static Usage measure(const std::string& cache_dir, const std::string& temporary_dir);
};

/// Prints each figure's median in the four quarters of the run, and returns whether all are flat.
/// The first quarter is the warm-up, and the last is held against the second.
bool report_growth(std::span<const Usage> samples);

}  // namespace soak
