// What `kcache` shows of a cache, beyond what `Cache` tells. It is not part of the public API.
#pragma once

#include <kjit/cache.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kjit::insight {

struct Kernel {
  KernelInfo info;
  /// A cubin's instructions that spill or refill a register, or an hsaco's spilled registers.
  std::uint32_t spills = 0;
};

/// What an entry holds, whichever kind it is.
struct Contents {
  std::optional<std::string> source;  ///< Nothing if it was left out of a bundle.
  std::vector<std::string> options;
  std::string code;  ///< Of several outputs, the one that is nearest to machine code.
  std::vector<Kernel> kernels;
};

Contents contents_of(const Cache& cache, const EntrySummary& entry);

/// PTX as it is, and other code as its vendor's tool prints it. Throws Error.
std::string disassemble(std::string_view code);

/// What an entry costs, and what it has saved.
struct Account {
  EntrySummary entry;
  std::string compiler;
  /// Its record, and its share of the code, sources and headers. All entries' add up to their
  /// total.
  std::uint64_t bytes = 0;
  std::chrono::microseconds compile_time{};
  /// By program, with the one that stored it first.
  std::vector<std::pair<std::string, std::uint64_t>> hits{};
  std::vector<Kernel> kernels{};
};

void list_accounts(const Cache& cache, const EntryFilter& filter,
                   const std::function<void(const Account&)>& visit);

struct Miss {
  std::chrono::system_clock::time_point time;
  std::string program;
  std::string name;
  Key key;
  std::string cause;
  std::string detail;  ///< How it differed from the nearest entry, if that is known.
};

/// The newest first.
std::vector<Miss> latest_misses(const Cache& cache, unsigned limit);

/// Zeroes the counters and each entry's hits.
void zero_counts(Cache& cache);

}  // namespace kjit::insight
