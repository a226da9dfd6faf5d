#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

#include "bare.h"
#include "bench.h"
#include "warm_start.h"

namespace bench {
namespace {

thread_local std::uint64_t allocation_count = 0;

struct Row {
  std::string what, numerator, denominator;
  Ratio::Bound bound;
  double aim;
};

std::vector<Row>& rows() {
  static std::vector<Row> all;
  return all;
}

/// The field was renamed in Google Benchmark 1.8.
bool has_failed(const auto& run) {
  if constexpr (requires { run.skipped; }) {
    return run.skipped != 0;
  } else {
    return run.error_occurred;
  }
}

/// Prints each benchmark's median, any maximum, and at the end the ratios.
class Reporter : public benchmark::ConsoleReporter {
 public:
  Reporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      failed = failed || has_failed(run);
      if (run.aggregate_name == "max") ConsoleReporter::ReportRuns({run});
      const bool is_median = run.aggregate_name == "median";
      if (!is_median && run.repetitions > 1 && !has_failed(run)) continue;
      ConsoleReporter::ReportRuns({run});
      // With several threads, the time is for one iteration of any of them.
      seconds_[run.run_name.function_name] = run.GetAdjustedRealTime() /
                                             benchmark::GetTimeUnitMultiplier(run.time_unit) *
                                             static_cast<double>(run.threads);
    }
  }

  void Finalize() override {
    std::printf("\n%-72s %8s   aim\n", "ratio", "measured");
    for (const Row& row : rows()) {
      if (!seconds_.contains(row.numerator) || !seconds_.contains(row.denominator)) continue;
      const double ratio = seconds_[row.numerator] / seconds_[row.denominator];
      const bool is_met = row.bound == at_most ? ratio <= row.aim : ratio >= row.aim;
      std::printf("%-72s %8.2f   %s %g%s\n", row.what.c_str(), ratio,
                  row.bound == at_most ? "<=" : ">=", row.aim, is_met ? "" : "  MISSED");
    }
  }

  bool failed = false;

 private:
  std::map<std::string, double> seconds_;
};

}  // namespace

Ratio::Ratio(const char* what, const char* numerator, const char* denominator, Bound bound,
             double aim) {
  rows().push_back({what, numerator, denominator, bound, aim});
}

std::uint64_t allocations() { return allocation_count; }

}  // namespace bench

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++bench::allocation_count;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == std::string_view(bench::bare_loop_option)) {
    return bench::run_bare_loop(argv[2]);
  }
  if (argc == 4 && argv[1] == std::string_view(bench::warm_start_option)) {
    return bench::run_warm_start(argv[2], argv[3]);
  }

  // The vendors' own caches are off, or empty.
  const kjit::os::ScratchDir pocl_cache;
  ::setenv("POCL_CACHE_DIR", pocl_cache.path().c_str(), 1);
  ::setenv("CUDA_CACHE_DISABLE", "1", 1);
  ::setenv("AMD_COMGR_CACHE", "0", 1);

  // Defaults that the command line can override. Interleaving spreads a machine's moods evenly.
  std::vector<std::string> defaults{"--benchmark_repetitions=5",
                                    "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments{argv[0], defaults[0].data(), defaults[1].data()};
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  bench::Reporter reporter;
  return benchmark::RunSpecifiedBenchmarks(&reporter) == 0 || reporter.failed ? 1 : 0;
}
