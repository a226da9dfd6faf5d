// The members of Stats as values, with their stored names.
#pragma once

#include <kjit/stats.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace kjit {

using Counter = std::uint64_t Stats::*;

/// The names are stored in caches and printed as JSON, so they never change.
inline constexpr auto all_counters = std::to_array<std::pair<std::string_view, Counter>>({
    {"memory_hits", &Stats::memory_hits},
    {"bundle_hits", &Stats::bundle_hits},
    {"disk_hits", &Stats::disk_hits},
    {"remote_hits", &Stats::remote_hits},
    {"misses_new", &Stats::misses_new},
    {"misses_header", &Stats::misses_header},
    {"misses_compiler", &Stats::misses_compiler},
    {"misses_evicted", &Stats::misses_evicted},
    {"misses_damaged", &Stats::misses_damaged},
    {"misses_forced", &Stats::misses_forced},
    {"compiles", &Stats::compiles},
    {"failures", &Stats::failures},
    {"device_builds", &Stats::device_builds},
    {"workers_started", &Stats::workers_started},
    {"evictions", &Stats::evictions},
    {"remote_uploads", &Stats::remote_uploads},
    {"remote_refused", &Stats::remote_refused},
    {"remote_faults", &Stats::remote_faults},
    {"compile_microseconds", &Stats::compile_microseconds},
    {"saved_microseconds", &Stats::saved_microseconds},
});
static_assert(sizeof(Stats) == all_counters.size() * sizeof(std::uint64_t));

}  // namespace kjit
