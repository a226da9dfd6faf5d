// The pool from which arrays take their memory.
#pragma once

#include <kjit/array/runtime.h>

#include <unordered_map>

#include "memory/stream_scope.h"

namespace kjit::runtime {

/// Memory and its users. They stay together in the pool, so the next array's first write waits for
/// the last one's work, whichever streams they are on.
struct Block {
  explicit Block(Buffer bytes) : memory(std::move(bytes)) {}
  Buffer memory;
  Usage usage;
  ScopeRef home;  ///< Where the host's allocator gave it out.
};

/// Keeps freed blocks for reuse, since freeing waits for the device. It holds at most about twice
/// the most that was ever in use.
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
  std::unique_ptr<Block> take_idle(std::size_t bytes, const StreamScope& scope);
  std::unique_ptr<Block> take_new(std::size_t bytes, const ScopeRef& scope);
  std::unique_ptr<Block> allocate(std::size_t bytes, const ScopeRef& scope);

  const Device device_;
  const decltype(RuntimeOptions::allocate) host_allocate_;
  const decltype(RuntimeOptions::release) host_release_;

  mutable std::mutex mutex_;
  std::unordered_map<std::size_t, std::vector<std::unique_ptr<Block>>> idle_;
  RuntimeStats stats_;
  std::uint64_t peak_ = 0;
  std::uint64_t limit_ = UINT64_MAX;
};

}  // namespace kjit::runtime
