// What the reductions and scans of both schedules share.
//
// The order in which values are combined depends on the sizes alone, never on strides or
// alignment. That is why a fused reduction rounds exactly as the unfused one.
#pragma once

#include "walk.cuh"

namespace arrays {

using Value = Reducer::Value;
using Total = Reducer::Total;
using Result = Reducer::Result;
static_assert(sizeof(Total) <= 32, "the host allots 32 bytes to a part's total");
/// Each part's total. The host knows them only as bytes.
using Totals = void*;

/// What a launch does. With several parts, the first stage leaves their totals for the second.
enum Stage { whole, parts_only, from_parts };

__device__ inline Total empty_total() { return Reducer::total(Reducer::neutral()); }
__device__ inline Total absorb(Total total, Value run) {
  return Reducer::merge(total, Reducer::total(run));
}

template <class Index>
struct Range {
  Index first, end;
};

template <class Index, int Rank>
__device__ Range<Index> range_of(const Plan<Index, Rank, Rank>& plan, Index part) {
  const Index first = part * plan.part_length;
  return {first, smaller(first + plan.part_length, plan.walk().inner.size)};
}

/// The result is slot 0.
template <class Index, int Rank>
__device__ void deliver(const Plan<Index, Rank, Rank>& plan, Index outer, Index part, Total total,
                        Result* result, Totals totals) {
  if (plan.stage == parts_only) {
    static_cast<Total*>(totals)[outer * plan.parts + part] = total;
  } else {
    const auto& walk = plan.walk();
    result[walk.outer.locate(plan.start, outer).of[0]] = Reducer::finish(total, walk.inner.size);
  }
}

/// The total of an outer element's first `count` parts.
template <class Index>
__device__ Total total_of_parts(Totals totals, Index outer, Index parts, Index count) {
  Total total = empty_total();
  for (Index part = 0; part < count; ++part)
    total = Reducer::merge(total, static_cast<Total*>(totals)[outer * parts + part]);
  return total;
}

}  // namespace arrays
