// Reductions and scans by blocks of threads. A block takes `outer_tile` results with `inner_tile`
// threads each, both powers of two, and neighbouring threads read neighbouring memory.
#include "reduction.cuh"

using namespace arrays;

constexpr int threads = 256;
constexpr int run_length = 16;  // Values combined before they join a total.

/// A thread's place in its block's tile.
struct Seat {
  int outer, inner;
  int next;  ///< From a thread to the one after it on the same result.

  template <class Index, int Rank>
  __device__ Seat(const Plan<Index, Rank, Rank>& plan, bool is_along) {
    const int fast = int(is_along ? plan.inner_tile : plan.outer_tile);
    const int low = int(threadIdx.x) & (fast - 1);
    const int high = int(threadIdx.x) / fast;
    outer = is_along ? high : low;
    inner = is_along ? low : high;
    next = is_along ? 1 : fast;
  }
};

/// Complex numbers have a constructor, which `__shared__` forbids.
template <class T>
struct alignas(T) Slots {
  char bytes[threads * sizeof(T)];
  __device__ T& operator[](int thread) { return reinterpret_cast<T*>(bytes)[thread]; }
};

/// The thread takes every `inner_tile`th group of `Group` neighbours.
template <int Group, bool IsPacked, class Index, int Rank, class... Operand>
__device__ Total total_of_thread(const Plan<Index, Rank, Rank>& plan, const Offsets<Index>& start,
                                 const Offsets<Index>& step, Index j, Index end,
                                 Operand... operands) {
  const Index leap = plan.inner_tile * Group;
  Total total = empty_total();
  while (j < end) {
    Value run = Reducer::neutral();
    if (IsPacked && end - j >= (run_length / Group - 1) * leap + Group) {
      const auto use = [&](auto... packs) {
#pragma unroll
        for (int l = 0; l < Group; ++l)
          run = Reducer::combine(run, apply(plan.scalars, packs.lane[l]...));
      };
#pragma unroll
      for (int g = 0; g < run_length / Group; ++g, j += leap)
        with_packs<Group>(start.moved(step, j), step, use, operands...);
    } else {
      for (int g = 0; g < run_length / Group; ++g, j += leap) {
        for (Index e = j; e < smaller(j + Group, end); ++e) {
          const auto at = plan.walk().inner.locate(start, e);
          run = Reducer::combine(run, value_at(plan.scalars, at, operands...));
        }
      }
    }
    total = absorb(total, run);
  }
  return total;
}

template <bool IsAlong, bool IsPacked, class Index, int Rank, class... Operand>
__device__ void reduce(const Plan<Index, Rank, Rank>& plan, const Offsets<Index>& step,
                       Result* result, Totals totals, Operand... operands) {
  constexpr int group = IsAlong ? 4 : 1;
  __shared__ Slots<Total> shared;
  const auto& walk = plan.walk();
  const Seat seat(plan, IsAlong);
  const int thread = threadIdx.x;
  const Index parts = plan.stage == from_parts ? 1 : plan.parts;
  const Index across = divide_up(walk.outer.size, plan.outer_tile);

  for (Index tile = blockIdx.x; tile < across * parts; tile += gridDim.x) {
    const Index k = tile % across * plan.outer_tile + seat.outer;
    const Index part = tile / across;
    Total total = empty_total();
    if (k < walk.outer.size && plan.stage == from_parts) {
      for (Index p = seat.inner; p < plan.parts; p += plan.inner_tile)
        total = Reducer::merge(total, static_cast<Total*>(totals)[k * plan.parts + p]);
    } else if (k < walk.outer.size) {
      const Range<Index> range = range_of(plan, part);
      total = total_of_thread<group, IsPacked>(plan, walk.outer.locate(plan.start, k), step,
                                               range.first + seat.inner * group, range.end,
                                               operands...);
    }
    shared[thread] = total;
    for (int half = int(plan.inner_tile) / 2; half > 0; half /= 2) {
      __syncthreads();
      if (seat.inner < half)
        shared[thread] = Reducer::merge(shared[thread], shared[thread + half * seat.next]);
    }
    __syncthreads();
    if (k < walk.outer.size && seat.inner == 0)
      deliver(plan, k, part, shared[thread], result, totals);
  }
}

template <bool IsAlong, class Index, int Rank, class... Operand>
__device__ void scan(const Plan<Index, Rank, Rank>& plan, Result* result, Totals totals,
                     Operand... operands) {
  constexpr int group = 4;
  __shared__ Slots<Value> shared;
  const auto& walk = plan.walk();
  const Seat seat(plan, IsAlong);
  const int thread = threadIdx.x;
  const int last = thread + (int(plan.inner_tile) - 1 - seat.inner) * seat.next;
  const Index across = divide_up(walk.outer.size, plan.outer_tile);

  for (Index tile = blockIdx.x; tile < across * plan.parts; tile += gridDim.x) {
    const Index own = tile % across * plan.outer_tile + seat.outer;
    const Index k = smaller(own, walk.outer.size - 1);  // Spare threads must reach the barriers.
    const auto start = walk.outer.locate(plan.start, k);
    const Range<Index> range = range_of(plan, tile / across);
    Total total = total_of_parts(totals, k, plan.parts, tile / across);

    for (Index first = range.first; first < range.end; first += plan.inner_tile * group) {
      const Index j = first + seat.inner * group;
      Value prefix[group];
      Value run = Reducer::neutral();
#pragma unroll
      for (int l = 0; l < group; ++l) {
        if (j + l < range.end) {
          const auto at = start.moved(walk.inner.stride[0], j + l);
          run = Reducer::combine(run, value_at(plan.scalars, at, operands...));
        }
        prefix[l] = run;
      }
      shared[thread] = run;
      __syncthreads();
      for (int reach = 1; reach < int(plan.inner_tile); reach *= 2) {
        if (seat.inner >= reach) run = Reducer::combine(shared[thread - reach * seat.next], run);
        __syncthreads();
        shared[thread] = run;
        __syncthreads();
      }
      const Value before = seat.inner > 0 ? shared[thread - seat.next] : Reducer::neutral();
#pragma unroll
      for (int l = 0; l < group; ++l) {
        if (own == k && j + l < range.end) {
          result[start.moved(walk.inner.stride[0], j + l).of[0]] =
              Reducer::peek(total, Reducer::combine(before, prefix[l]));
        }
      }
      total = absorb(total, shared[last]);
      __syncthreads();
    }
  }
}

/// For when a removed axis is the fastest in memory. A dense class has one, and aligned packs.
template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void reduce_along_gpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                 Totals totals) {
  const auto step = steps<IsDense, Still>(plan.walk().inner.stride[0]);
  reduce<true, IsDense>(plan, step, result, totals, OPERANDS);
}

/// For when a kept axis is. With one removed axis, a run's loads are all issued at once.
template <class Index, int Rank, bool, unsigned>
__global__ void reduce_across_gpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                  Totals totals) {
  reduce<false, Rank == 1>(plan, plan.walk().inner.stride[0], result, totals, OPERANDS);
}

template <class Index, int Rank, bool, unsigned>
__global__ void scan_along_gpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                               Totals totals) {
  scan<true>(plan, result, totals, OPERANDS);
}

template <class Index, int Rank, bool, unsigned>
__global__ void scan_across_gpu(const Plan<Index, Rank, Rank> plan, Result* result, PARAMETERS,
                                Totals totals) {
  scan<false>(plan, result, totals, OPERANDS);
}
