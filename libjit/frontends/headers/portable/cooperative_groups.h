// The block, and groups within a warp. The grid has ranks and sizes, but only CUDA can synchronize
// it.
#pragma once

// hipRTC 6 has a namespace of this name built in, whose warps are AMD's.
#define cooperative_groups __kjit_cooperative_groups

// clang-format off
namespace cooperative_groups {

struct thread_block {
  __KJIT_INLINE static void sync() { __syncthreads(); }
  __KJIT_INLINE static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  __KJIT_INLINE static unsigned num_threads() { return size(); }
  __KJIT_INLINE static unsigned thread_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
  __KJIT_INLINE static dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  __KJIT_INLINE static dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  __KJIT_INLINE static dim3 group_dim() { return {blockDim.x, blockDim.y, blockDim.z}; }
  __KJIT_INLINE static dim3 dim_threads() { return group_dim(); }
};

struct grid_group {
  __KJIT_INLINE static unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
  __KJIT_INLINE static unsigned long long block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + (unsigned long long)gridDim.y * blockIdx.z); }
  __KJIT_INLINE static unsigned long long size() { return num_blocks() * thread_block::size(); }
  __KJIT_INLINE static unsigned long long num_threads() { return size(); }
  __KJIT_INLINE static unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  __KJIT_INLINE static dim3 block_index() { return thread_block::group_index(); }
  __KJIT_INLINE static dim3 group_dim() { return {gridDim.x, gridDim.y, gridDim.z}; }
  __KJIT_INLINE static dim3 dim_blocks() { return group_dim(); }
  __KJIT_INLINE static bool is_valid() { return false; }
  static void sync() __attribute__((unavailable("only CUDA has cooperative launches, which synchronizing a grid needs")));
};

/// Any set of a warp's threads. Their ranks follow their lanes.
class coalesced_group {
 public:
  using __lanes = decltype(__activemask());
  __KJIT_INLINE explicit coalesced_group(__lanes __mask, unsigned __rank = 0, unsigned __count = 1)
      : __members(__mask), __meta_rank(__rank), __meta_size(__count) {}

  __KJIT_INLINE __lanes __mask() const { return __members; }
  __KJIT_INLINE unsigned size() const { return (unsigned)__popcll(__members); }
  __KJIT_INLINE unsigned num_threads() const { return size(); }
  __KJIT_INLINE unsigned thread_rank() const { return (unsigned)__popcll(__members & ((1ULL << __kjit::lane() % __KJIT_LANES) - 1)); }
  __KJIT_INLINE unsigned meta_group_rank() const { return __meta_rank; }
  __KJIT_INLINE unsigned meta_group_size() const { return __meta_size; }
  __KJIT_INLINE void sync() const { __syncwarp(__members); }

  template <class _T> __KJIT_INLINE _T shfl(_T __x, unsigned __rank) const {
    return (_T)__shfl_sync(__members, __x, __ffsll((long long)__from_rank(__rank)) - 1);
  }
  template <class _T> __KJIT_INLINE _T shfl_up(_T __x, unsigned __by) const { return shfl(__x, thread_rank() - (__by <= thread_rank() ? __by : 0)); }
  template <class _T> __KJIT_INLINE _T shfl_down(_T __x, unsigned __by) const { return shfl(__x, thread_rank() + (__by < size() - thread_rank() ? __by : 0)); }
  __KJIT_INLINE unsigned ballot(int __holds) const { return __by_rank(__ballot_sync(__members, __holds)); }
  __KJIT_INLINE int any(int __holds) const { return __any_sync(__members, __holds); }
  __KJIT_INLINE int all(int __holds) const { return __all_sync(__members, __holds); }
  template <class _T> __KJIT_INLINE unsigned match_any(_T __x) const { return __by_rank(__kjit::matches<__KJIT_LANES>(__members, __x)); }
  template <class _T> __KJIT_INLINE unsigned match_all(_T __x, int& __do_all) const {
    __do_all = __kjit::matches<__KJIT_LANES>(__members, __x) == __members;
    return __do_all ? __by_rank(__members) : 0;
  }

  /// The lanes of this rank and above.
  __KJIT_INLINE __lanes __from_rank(unsigned __rank) const {
    __lanes __rest = __members;
    while (__rank-- > 0 && __rest != 0) __rest &= __rest - 1;
    return __rest;
  }

 private:
  __KJIT_INLINE unsigned __by_rank(__lanes __chosen) const {
    unsigned __ranks = 0, __bit = 1;
    for (__lanes __rest = __members; __rest != 0; __rest &= __rest - 1, __bit *= 2) {
      if ((__chosen & __rest & -__rest) != 0) __ranks |= __bit;
    }
    return __ranks;
  }

  __lanes __members;
  unsigned __meta_rank, __meta_size;
};

template <unsigned _Size, class _Parent = void>
struct thread_block_tile {
  static_assert(_Size <= 32 && (_Size & (_Size - 1)) == 0, "a tile is a power of two, up to 32 threads");
  unsigned __parent_size = thread_block::size();

  thread_block_tile() = default;
  __KJIT_INLINE explicit thread_block_tile(unsigned __threads) : __parent_size(__threads) {}
  template <class _Other> __KJIT_INLINE thread_block_tile(const thread_block_tile<_Size, _Other>& __tile) : __parent_size(__tile.__parent_size) {}

  __KJIT_INLINE static unsigned __first() { return thread_block::thread_rank() % __KJIT_LANES / _Size * _Size; }
  __KJIT_INLINE static coalesced_group::__lanes __mask() { return (coalesced_group::__lanes)(((1ULL << _Size) - 1) << __first()); }
  __KJIT_INLINE static constexpr unsigned size() { return _Size; }
  __KJIT_INLINE static constexpr unsigned num_threads() { return _Size; }
  __KJIT_INLINE static unsigned thread_rank() { return thread_block::thread_rank() % _Size; }
  __KJIT_INLINE unsigned meta_group_rank() const {
    return (__parent_size == thread_block::size() ? thread_block::thread_rank() : thread_block::thread_rank() & (__parent_size - 1)) / _Size;
  }
  __KJIT_INLINE unsigned meta_group_size() const { return (__parent_size + _Size - 1) / _Size; }
  __KJIT_INLINE static void sync() { __syncwarp(__mask()); }

  template <class _T> __KJIT_INLINE static _T shfl(_T __x, int __from) { return __shfl_sync(__mask(), __x, __from, _Size); }
  template <class _T> __KJIT_INLINE static _T shfl_up(_T __x, int __by) { return __shfl_up_sync(__mask(), __x, __by, _Size); }
  template <class _T> __KJIT_INLINE static _T shfl_down(_T __x, int __by) { return __shfl_down_sync(__mask(), __x, __by, _Size); }
  template <class _T> __KJIT_INLINE static _T shfl_xor(_T __x, int __by) { return __shfl_xor_sync(__mask(), __x, __by, _Size); }
  __KJIT_INLINE static unsigned ballot(int __holds) { return (unsigned)(__ballot_sync(__mask(), __holds) >> __first()); }
  __KJIT_INLINE static int any(int __holds) { return ballot(__holds) != 0; }
  __KJIT_INLINE static int all(int __holds) { return ballot(!__holds) == 0; }
  template <class _T> __KJIT_INLINE static unsigned match_any(_T __x) { return coalesced_group(__mask()).match_any(__x); }
  template <class _T> __KJIT_INLINE static unsigned match_all(_T __x, int& __do_all) { return coalesced_group(__mask()).match_all(__x, __do_all); }
  __KJIT_INLINE operator coalesced_group() const { return coalesced_group(__mask(), meta_group_rank(), meta_group_size()); }
};

/// The block, or a group within a warp.
class thread_group {
 public:
  __KJIT_INLINE thread_group(thread_block) : __part(0), __is_block(true) {}
  __KJIT_INLINE thread_group(coalesced_group __group) : __part(__group), __is_block(false) {}
  template <unsigned _Size, class _Parent>
  __KJIT_INLINE thread_group(const thread_block_tile<_Size, _Parent>& __tile) : thread_group(coalesced_group(__tile.__mask())) {}

  __KJIT_INLINE unsigned long long size() const { return __is_block ? thread_block::size() : __part.size(); }
  __KJIT_INLINE unsigned long long num_threads() const { return size(); }
  __KJIT_INLINE unsigned long long thread_rank() const { return __is_block ? thread_block::thread_rank() : __part.thread_rank(); }
  __KJIT_INLINE void sync() const { __is_block ? thread_block::sync() : __part.sync(); }

  coalesced_group __part;
  bool __is_block;
};

/// Only tiles of more than a warp would use it.
template <unsigned _MostThreads = 1024> struct block_tile_memory { char __unused; };

__KJIT_INLINE thread_block this_thread_block() { return {}; }
template <unsigned _MostThreads> __KJIT_INLINE thread_block this_thread_block(block_tile_memory<_MostThreads>&) { return {}; }
__KJIT_INLINE grid_group this_grid() { return {}; }
__KJIT_INLINE thread_block_tile<1> this_thread() { return {}; }
__KJIT_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned _Size, class _Parent>
__KJIT_INLINE thread_block_tile<_Size> tiled_partition(const _Parent& __parent) { return thread_block_tile<_Size>((unsigned)__parent.size()); }
__KJIT_INLINE coalesced_group tiled_partition(const coalesced_group& __parent, unsigned __size) {
  const unsigned __index = __parent.thread_rank() / __size;
  return coalesced_group(__parent.__from_rank(__index * __size) & ~__parent.__from_rank((__index + 1) * __size), __index, (__parent.size() + __size - 1) / __size);
}
template <class _Parent> __KJIT_INLINE thread_group tiled_partition(const _Parent& __parent, unsigned __size) {
  const thread_group __group = __parent;
  return tiled_partition(__group.__is_block ? coalesced_group(~coalesced_group::__lanes()) : __group.__part, __size);
}

template <class _Parent, class _Label>
__KJIT_INLINE coalesced_group labeled_partition(const _Parent& __parent, _Label __label) {
  const auto __same = __kjit::matches<__KJIT_LANES>(__parent.__mask(), __label);
  const auto __leader = __same & -__same;
  const auto __leaders = __ballot_sync(__parent.__mask(), (__leader >> __kjit::lane() % __KJIT_LANES & 1) != 0);
  return coalesced_group(__same, (unsigned)__popcll(__leaders & (__leader - 1)), (unsigned)__popcll(__leaders));
}
template <class _Parent> __KJIT_INLINE coalesced_group binary_partition(const _Parent& __parent, bool __holds) {
  const auto __votes = __ballot_sync(__parent.__mask(), __holds);
  const bool __is_split = __votes != 0 && __votes != __parent.__mask();
  return coalesced_group(__holds ? __votes : __parent.__mask() & ~__votes, __is_split && __holds, 1 + __is_split);
}

template <class _Group> __KJIT_INLINE void sync(const _Group& __group) { __group.sync(); }
template <class _Group> __KJIT_INLINE void synchronize(const _Group& __group) { __group.sync(); }
template <class _Group> __KJIT_INLINE auto thread_rank(const _Group& __group) { return __group.thread_rank(); }
template <class _Group> __KJIT_INLINE auto group_size(const _Group& __group) { return __group.size(); }

template <class _Group, class _F, class... _As> __KJIT_INLINE void invoke_one(const _Group& __group, _F&& __f, _As&&... __as) {
  if (__group.thread_rank() == 0) __f(static_cast<_As&&>(__as)...);
}
template <class _Group, class _F, class... _As> __KJIT_INLINE auto invoke_one_broadcast(const _Group& __group, _F&& __f, _As&&... __as) {
  auto __call = [&] { return __f(static_cast<_As&&>(__as)...); };
  return __group.shfl(__group.thread_rank() == 0 ? __call() : decltype(__call())(), 0);
}

}  // namespace cooperative_groups
// clang-format on
