// The pool from which arrays take their memory.
#pragma once

#include <kjit/array/runtime.h>

#include <map>
#include <unordered_map>

#include "memory/graphs.h"
#include "memory/stream_scope.h"

namespace kjit::runtime {

/// Memory and its users. They stay together in the pool, so the next array's first write waits for
/// the last one's work, whichever streams they are on.
struct Block {
  explicit Block(Buffer bytes) : memory(std::move(bytes)) {}
  Buffer memory;
  Usage usage;
  Graphs graphs;
  GraphRef born_in;  ///< The graph that was being captured when its array got it.
  ScopeRef home;     ///< Where the host's allocator gave it out.
};

/// Keeps freed blocks for reuse, since freeing waits for the device. It holds at most about twice
/// the most that was ever in use. A block that a graph uses counts as in use until the graph ends.
class Pool {
 public:
  Pool(Device device, const RuntimeOptions& options);

  /// Throws OutOfMemory, after trying without the idle blocks.
  std::unique_ptr<Block> take(std::size_t bytes, const ScopeRef& scope);
  void give_back(std::unique_ptr<Block> block) noexcept;

  void limit(std::uint64_t bytes);
  void release_idle();
  /// All but the launches.
  RuntimeStats stats() const;

 private:
  using Blocks = std::vector<std::unique_ptr<Block>>;
  struct HeldForGraph {
    /// The graph writes these before it reads them, so its later work may use them again.
    std::unordered_map<std::size_t, Blocks> temporaries;
    Blocks others;
  };

  bool hold_for_graph(std::unique_ptr<Block>& block);
  std::unique_ptr<Block> take_temporary(std::size_t bytes, const GraphRef& graph);
  void recover_from_graphs();
  std::unique_ptr<Block> take_idle(std::size_t bytes, const StreamScope& scope);
  std::unique_ptr<Block> take_new(std::size_t bytes, const ScopeRef& scope);
  std::unique_ptr<Block> allocate(std::size_t bytes, const ScopeRef& scope);

  const Device device_;
  const decltype(RuntimeOptions::allocate) host_allocate_;
  const decltype(RuntimeOptions::release) host_release_;

  mutable std::mutex mutex_;
  std::unordered_map<std::size_t, Blocks> idle_;
  std::map<GraphRef, HeldForGraph> held_;
  RuntimeStats stats_;
  std::uint64_t peak_ = 0;
  std::uint64_t limit_ = UINT64_MAX;
};

}  // namespace kjit::runtime
