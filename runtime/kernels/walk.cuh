// The way through an operation's elements. The host lays these structs out, in launch/plan.cpp.
#pragma once

// Generated for each operation: `Scalars`, `apply`, any `Reducer`, `slots`, `pack_width`,
// `unclassed`, and the kernel's pointers as PARAMETERS and as OPERANDS.
#include "operation.cuh"

namespace arrays {

template <class Index>
__device__ Index divide_up(Index a, Index b) {
  return (a + b - 1) / b;
}

template <class Index>
__device__ Index smaller(Index a, Index b) {
  return a < b ? a : b;
}

/// A number of elements for each operand.
template <class Index>
struct Offsets {
  Index of[slots];

  __device__ Offsets moved(const Offsets& stride, Index count) const {
    Offsets result;
#pragma unroll
    for (int s = 0; s < slots; ++s) result.of[s] = of[s] + stride.of[s] * count;
    return result;
  }
};

/// Innermost first, and filled up with extents of 1.
template <class Index, int Rank>
struct Axes {
  Index size;
  Index extent[Rank];
  Offsets<Index> stride[Rank];

  __device__ Offsets<Index> locate(Offsets<Index> at, Index flat) const {
#pragma unroll
    for (int d = 0; d < Rank - 1; ++d) {
      if (flat < extent[d]) return at.moved(stride[d], flat);
      at = at.moved(stride[d], flat % extent[d]);
      flat /= extent[d];
    }
    return at.moved(stride[Rank - 1], flat);
  }
};

/// Rows and columns, or the axes that a reduction keeps and those that it removes.
template <class Index, int OuterRank, int InnerRank>
struct Walk {
  Axes<Index, OuterRank> outer;
  Axes<Index, InnerRank> inner;
};

template <class Index, int OuterRank, int InnerRank>
struct Plan {
  Scalars scalars;
  Walk<Index, OuterRank, InnerRank> given_walk;
  Offsets<Index> start;
  /// What a block takes: so many of the outer elements by so many of the inner ones.
  Index outer_tile, inner_tile;
  /// Reductions: the inner elements come in parts, each with its own total.
  Index parts, part_length;
  Index stage;

#ifdef EXACT_WALK
  __device__ Walk<Index, OuterRank, InnerRank> walk() const { return EXACT_WALK; }
#else
  __device__ const Walk<Index, OuterRank, InnerRank>& walk() const { return given_walk; }
#endif
};

/// The strides of the fastest axis. In a dense class the compiler knows them: 0 for the operands
/// in the mask `Still`, and 1 for the rest.
template <bool IsDense, unsigned Still, class Index>
__device__ Offsets<Index> steps(Offsets<Index> given) {
#pragma unroll
  for (int s = 0; s < slots; ++s) {
    if (IsDense && (unclassed >> s & 1) == 0) given.of[s] = (Still >> s & 1) == 0;
  }
  return given;
}

/// Calls `use` with a pack of each operand.
template <int Width, class Index, class Use, class... Operand>
__device__ void with_packs(const Offsets<Index>& at, const Offsets<Index>& step, Use use,
                           Operand... operands) {
  use(operands.template fetch<Width>(at.of[Operand::slot], step.of[Operand::slot])...);
}

/// What the operation returns for one element.
template <class Index, class... Operand>
__device__ auto value_at(const Scalars& scalars, const Offsets<Index>& at, Operand... operands) {
  return apply(scalars, operands.template fetch<1>(at.of[Operand::slot], Index(0)).lane[0]...);
}

}  // namespace arrays
