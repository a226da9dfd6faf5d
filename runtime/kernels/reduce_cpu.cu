// Reductions and scans with one thread to a block, and no barriers.
#include "reduction.cuh"

using namespace arrays;

constexpr int lanes = 32;       // Independent runs, which become vectors.
constexpr int run_length = 32;  // Values combined before they join a total.
constexpr int most_columns = 4096;
constexpr int rows_at_once = 8;  // Each is a stream of its own to the memory's prefetcher.

/// Calls `use(first, count, part)` for the block's stretches of the fastest outer axis.
template <class Index, int Rank, class Use>
__device__ void for_stretches(const Plan<Index, Rank, Rank>& plan, Use use) {
  const auto& outer = plan.walk().outer;
  const Index parts = plan.stage == from_parts ? 1 : plan.parts;
  const Index tiles = divide_up(outer.size, plan.outer_tile) * parts;
  for (Index tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    Index first = tile / parts * plan.outer_tile;
    const Index end = smaller(first + plan.outer_tile, outer.size);
    while (first < end) {
      const Index stop = smaller(end, first - first % outer.extent[0] + outer.extent[0]);
      const Index count = smaller(stop - first, Index(most_columns));
      use(first, count, tile % parts);
      first += count;
    }
  }
}

/// Combines halves, which keeps the work in vectors.
template <int Count>
__device__ Value folded(const Value (&values)[Count]) {
  if constexpr (Count == 1) {
    return values[0];
  } else {
    Value half[Count / 2];
    for (int l = 0; l < Count / 2; ++l)
      half[l] = Reducer::combine(values[l], values[l + Count / 2]);
    return folded(half);
  }
}

template <class Index, int Rank, class... Operand>
__device__ Total total_along(const Scalars& scalars, const Axes<Index, Rank>& inner,
                             const Offsets<Index>& start, const Offsets<Index>& step,
                             Range<Index> range, Operand... operands) {
  Total total = empty_total();
  Index j = range.first;
  while (range.end - j >= lanes) {
    Value run[lanes];
    for (int l = 0; l < lanes; ++l) run[l] = Reducer::neutral();
    const Index end = j + smaller(Index(run_length), (range.end - j) / lanes) * lanes;
    while (j < end) {
      const Index straight = smaller(end - j, inner.extent[0] - j % inner.extent[0]) / lanes;
      auto at = inner.locate(start, j);
      for (Index n = 0; n < straight; ++n, at = at.moved(step, lanes)) {
        for (int l = 0; l < lanes; ++l)
          run[l] = Reducer::combine(run[l], value_at(scalars, at.moved(step, l), operands...));
      }
      j += straight * lanes;
      if (straight != 0) continue;
      // These values straddle the end of the fastest axis.
      for (const Index stop = smaller(j + lanes, end); j < stop; ++j) {
        Value& lane = run[j % lanes];
        lane = Reducer::combine(lane, value_at(scalars, inner.locate(start, j), operands...));
      }
    }
    total = absorb(total, folded(run));
  }
  if (j == range.end) return total;
  Value rest = Reducer::neutral();
  for (; j < range.end; ++j)
    rest = Reducer::combine(rest, value_at(scalars, inner.locate(start, j), operands...));
  return range.end - range.first < lanes ? Reducer::total(rest) : absorb(total, rest);
}

/// For when a removed axis is the fastest in memory.
template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void reduce_along_cpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                 Totals totals) {
  const auto& walk = plan.walk();
  const Scalars scalars = plan.scalars;
  const auto step = steps<IsDense, Still>(walk.inner.stride[0]);
  for_stretches(plan, [&](Index first, Index count, Index part) {
    auto at = walk.outer.locate(plan.start, first);
    for (Index k = first; k < first + count; ++k, at = at.moved(walk.outer.stride[0], 1)) {
      const Total total =
          plan.stage == from_parts
              ? total_of_parts(totals, k, plan.parts, plan.parts)
              : total_along(scalars, walk.inner, at, step, range_of(plan, part), OPERANDS);
      deliver(plan, k, part, total, result, totals);
    }
  });
}

/// For when a kept axis is: a stretch of results grows side by side.
template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void reduce_across_cpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                  Totals totals) {
  const auto& walk = plan.walk();
  const Scalars scalars = plan.scalars;
  const auto step = steps<IsDense, Still>(walk.outer.stride[0]);
  // Read inside the loop, this would make LLVM peel it, and misalign every vector.
  const auto row_step = walk.inner.stride[0];
  for_stretches(plan, [&](Index first, Index count, Index part) {
    Total total[most_columns];
    Value run[most_columns];
    const bool has_parts = plan.stage == from_parts;
    for (Index c = 0; c < count; ++c)
      total[c] = total_of_parts(totals, first + c, plan.parts, has_parts ? plan.parts : 0);

    const auto start = walk.outer.locate(plan.start, first);
    const Range<Index> range = range_of(plan, part);
    for (Index j = has_parts ? range.end : range.first; j < range.end;) {
      for (Index c = 0; c < count; ++c) run[c] = Reducer::neutral();
      const Index end = smaller(j + run_length, range.end);
      for (; IsDense && j + rows_at_once <= end &&
             j % walk.inner.extent[0] + rows_at_once <= walk.inner.extent[0];
           j += rows_at_once) {
        const auto at = walk.inner.locate(start, j);
        for (Index c = 0; c < count; ++c) {
          Value value = run[c];
          unrolled<rows_at_once>([&](int r) {
            value = Reducer::combine(
                value, value_at(scalars, at.moved(row_step, r).moved(step, c), OPERANDS));
          });
          run[c] = value;
        }
      }
      for (; j < end; ++j) {
        const auto at = walk.inner.locate(start, j);
        for (Index c = 0; c < count; ++c)
          run[c] = Reducer::combine(run[c], value_at(scalars, at.moved(step, c), OPERANDS));
      }
      for (Index c = 0; c < count; ++c) total[c] = absorb(total[c], run[c]);
    }
    for (Index c = 0; c < count; ++c) deliver(plan, first + c, part, total[c], result, totals);
  });
}

/// The running totals of `Columns` neighbours at a time, carrying on from the earlier parts.
template <int Columns, class Index, int Rank, class... Operand>
__device__ void scan(const Plan<Index, Rank, Rank>& plan, const Offsets<Index>& step,
                     Result* result, Totals totals, Operand... operands) {
  const auto& walk = plan.walk();
  const Scalars scalars = plan.scalars;
  const auto forward = walk.inner.stride[0];
  for_stretches(plan, [&](Index first, Index all, Index part) {
    const Range<Index> range = range_of(plan, part);
    for (Index k = first; k < first + all; k += Columns) {
      const Index count = Columns == 1 ? 1 : smaller(Index(Columns), first + all - k);
      Total total[Columns];
      Value run[Columns];
      for (Index c = 0; c < count; ++c) total[c] = total_of_parts(totals, k + c, plan.parts, part);
      auto at = walk.outer.locate(plan.start, k).moved(forward, range.first);
      for (Index j = range.first; j < range.end;) {
        for (Index c = 0; c < count; ++c) run[c] = Reducer::neutral();
        for (const Index end = smaller(j + run_length, range.end); j < end; ++j) {
          for (Index c = 0; c < count; ++c) {
            const auto here = at.moved(step, c);
            run[c] = Reducer::combine(run[c], value_at(scalars, here, operands...));
            result[here.of[0]] = Reducer::peek(total[c], run[c]);
          }
          at = at.moved(forward, 1);
        }
        for (Index c = 0; c < count; ++c) total[c] = absorb(total[c], run[c]);
      }
    }
  });
}

template <class Index, int Rank, bool, unsigned>
__global__ void scan_along_cpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                               Totals totals) {
  scan<1>(plan, Offsets<Index>{}, result, totals, OPERANDS);
}

template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void scan_across_cpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                Totals totals) {
  const auto step = steps<IsDense, Still>(plan.walk().outer.stride[0]);
  scan<most_columns>(plan, step, result, totals, OPERANDS);
}
