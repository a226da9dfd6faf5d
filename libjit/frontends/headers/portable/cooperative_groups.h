// The block, and tiles within a warp. Grids and clusters need CUDA.
#pragma once

// hipRTC 6 has a namespace of this name built in, whose warps are AMD's.
#define cooperative_groups __kjit_cooperative_groups

namespace cooperative_groups {

struct thread_block {
  __KJIT_INLINE static void sync() { __syncthreads(); }
  __KJIT_INLINE static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  __KJIT_INLINE static unsigned num_threads() { return size(); }
  __KJIT_INLINE static unsigned thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  __KJIT_INLINE static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  __KJIT_INLINE static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  __KJIT_INLINE static dim3 group_dim() { return {blockDim.x, blockDim.y, blockDim.z}; }
};

// clang-format off
template <unsigned Size, class Parent = void>
struct thread_block_tile {
  static_assert(Size <= 32 && (Size & (Size - 1)) == 0, "a tile is a power of two, up to 32 threads");
  __KJIT_INLINE static constexpr unsigned size() { return Size; }
  __KJIT_INLINE static constexpr unsigned num_threads() { return Size; }
  __KJIT_INLINE static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  __KJIT_INLINE static unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  __KJIT_INLINE static unsigned meta_group_size() { return (thread_block::size() + Size - 1) / Size; }
  __KJIT_INLINE static void sync() { __syncwarp(); }
  template <class T> __KJIT_INLINE static T shfl(T value, int from) { return __shfl(value, from, Size); }
  template <class T> __KJIT_INLINE static T shfl_up(T value, int by) { return __shfl_up(value, by, Size); }
  template <class T> __KJIT_INLINE static T shfl_down(T value, int by) { return __shfl_down(value, by, Size); }
  template <class T> __KJIT_INLINE static T shfl_xor(T value, int by) { return __shfl_xor(value, by, Size); }
  __KJIT_INLINE static unsigned ballot(int predicate) {
    const unsigned first = thread_block::thread_rank() % __KJIT_LANES / Size * Size;
    return (unsigned)(__ballot(predicate) >> first & ((1ULL << Size) - 1));
  }
  __KJIT_INLINE static int any(int predicate) { return ballot(predicate) != 0; }
  __KJIT_INLINE static int all(int predicate) { return ballot(!predicate) == 0; }
};

__KJIT_INLINE thread_block this_thread_block() { return {}; }
template <unsigned Size> __KJIT_INLINE thread_block_tile<Size> tiled_partition(thread_block) { return {}; }
template <class Group> __KJIT_INLINE void sync(const Group& group) { group.sync(); }
// clang-format on

}  // namespace cooperative_groups
