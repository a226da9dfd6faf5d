#pragma once

#include <benchmark/benchmark.h>
#include <kjit/kjit.h>

#include <string>

#include "os/folders.h"

namespace bench {

using namespace kjit;
using benchmark::State;

/// A row of the final table: one benchmark's median time over another's, from the same run.
struct Ratio {
  enum class Bound { at_most, at_least };
  Ratio(const char* what, const char* numerator, const char* denominator, Bound bound, double aim);
};
using enum Ratio::Bound;

/// Settings for a new, empty cache, which lasts as long as this.
struct FreshCache {
  FreshCache() { config.cache_dir = dir.path(); }
  os::ScratchDir dir;
  Config config = Config::from_environment();
};

inline constexpr const char* axpy_source = R"(
template <class T, int N>
__global__ void axpy(T a, const T* x, T* y, long n) {
  const long first = (blockIdx.x * blockDim.x + threadIdx.x) * (long)N;
  for (long i = first; i < first + N && i < n; ++i) y[i] = a * x[i] + y[i];
})";

/// Calls of `operator new` on this thread.
std::uint64_t allocations();

}  // namespace bench
