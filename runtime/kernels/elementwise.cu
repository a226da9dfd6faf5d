// An operation on every element. A block takes tiles of rows and columns, which the host shapes so
// that a transposed operand is read in whole cache lines too.
#include "walk.cuh"

using namespace arrays;

template <int Width, bool IsQuick = false, class Index, class... Operand>
__device__ void visit(const Scalars& scalars, const Offsets<Index>& at, const Offsets<Index>& step,
                      Operand... operands) {
  const auto use = [&](auto... packs) {
#pragma unroll
    for (int l = 0; l < Width; ++l) apply<IsQuick>(scalars, packs.lane[l]...);
    (operands.put(at.of[Operand::slot], packs), ...);
  };
  with_packs<Width>(at, step, use, operands...);
}

/// A loop with a branch for rare arguments is not vectorized. So each stretch is first searched for
/// those, and without any it takes a loop that has no such branch.
template <class Index, class... Operand>
__device__ void visit_row(const Scalars& scalars, const Offsets<Index>& at,
                          const Offsets<Index>& step, Index columns, Operand... operands) {
#ifdef HAS_QUICK_TEST
  constexpr Index stretch = 512;
  for (Index first = 0; first < columns; first += stretch) {
    const Index end = smaller(first + stretch, columns);
    int rare = 0;
    for (Index c = first; c < end; ++c) {
      with_packs<1>(
          at.moved(step, c), step,
          [&](auto... packs) { rare += !is_quick(scalars, packs.lane[0]...); }, operands...);
    }
    if (rare == 0) {
      for (Index c = first; c < end; ++c)
        visit<1, true>(scalars, at.moved(step, c), step, operands...);
    } else {
      for (Index c = first; c < end; ++c) visit<1>(scalars, at.moved(step, c), step, operands...);
    }
  }
#else
  for (Index c = 0; c < columns; ++c) visit<1>(scalars, at.moved(step, c), step, operands...);
#endif
}

/// One thread to a block, and plain loops that the driver's compiler vectorizes.
template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void elementwise_cpu(const Plan<Index, Rank, 1> plan, PARAMETERS) {
  const auto& walk = plan.walk();
  const Scalars scalars = plan.scalars;
  const auto step = steps<IsDense, Still>(walk.inner.stride[0]);
  const auto row_step = walk.outer.stride[0];
  const Index across = divide_up(walk.inner.size, plan.inner_tile);
  const Index tiles = across * divide_up(walk.outer.size, plan.outer_tile);

  for (Index tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const Index column = tile % across * plan.inner_tile;
    const Index columns = smaller(plan.inner_tile, walk.inner.size - column);
    Index row = tile / across * plan.outer_tile;
    const Index end = smaller(row + plan.outer_tile, walk.outer.size);
    while (row < end) {
      auto at = walk.outer.locate(plan.start.moved(step, column), row);
      const Index stop = smaller(end, row - row % walk.outer.extent[0] + walk.outer.extent[0]);
      for (; row < stop; ++row, at = at.moved(row_step, 1)) {
        visit_row(scalars, at, step, columns, OPERANDS);
      }
    }
  }
}

/// A thread to each pack of a tile. `inner_tile` is in packs, and a power of two.
template <class Index, int Rank, bool IsDense, unsigned Still>
__global__ void elementwise_gpu(const Plan<Index, Rank, 1> plan, PARAMETERS) {
  constexpr int width = IsDense ? pack_width : 1;
  const auto& walk = plan.walk();
  const auto step = steps<IsDense, Still>(walk.inner.stride[0]);
  const Index across = divide_up(walk.inner.size, plan.inner_tile * width);
  const Index tiles = across * divide_up(walk.outer.size, plan.outer_tile);
  const Index own_row = threadIdx.x >> (__ffs(int(plan.inner_tile)) - 1);
  const Index own_pack = threadIdx.x & (plan.inner_tile - 1);

  for (Index tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const Index row = tile / across * plan.outer_tile + own_row;
    const Index column = (tile % across * plan.inner_tile + own_pack) * width;
    if (row >= walk.outer.size || column >= walk.inner.size) continue;
    const auto at = walk.outer.locate(plan.start.moved(step, column), row);
    if (width == 1 || column + width <= walk.inner.size) {
      visit<width>(plan.scalars, at, step, OPERANDS);
    } else {
      for (Index c = 0; column + c < walk.inner.size; ++c)
        visit<1>(plan.scalars, at.moved(step, c), step, OPERANDS);
    }
  }
}
