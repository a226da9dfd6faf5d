#include "memory/pool.h"

#include <algorithm>
#include <bit>

#include "core/errors.h"

namespace kjit::runtime {
namespace {

/// Eight sizes to each doubling, so that a block wastes at most an eighth.
std::size_t size_class(std::size_t bytes) {
  const std::size_t grain = std::max<std::size_t>(std::bit_floor(bytes) / 8, 256);
  return (std::max<std::size_t>(bytes, 1) + grain - 1) / grain * grain;
}

}  // namespace

Pool::Pool(Device device, const RuntimeOptions& options)
    : device_(std::move(device)), host_allocate_(options.allocate), host_release_(options.release) {
  if (!host_allocate_ != !host_release_) refuse("Runtime", "set both allocate and release");
}

std::unique_ptr<Block> Pool::take(std::size_t bytes, const ScopeRef& scope) {
  bytes = size_class(bytes);
  recover_from_graphs();
  const GraphRef graph = graph_of(scope->stream);
  std::unique_ptr<Block> block = graph ? take_temporary(bytes, graph) : nullptr;
  if (!block) block = take_idle(bytes, *scope);
  if (!block) block = take_new(bytes, scope);
  block->born_in = graph;
  return block;
}

bool Pool::hold_for_graph(std::unique_ptr<Block>& block) {
  const std::vector<GraphRef> graphs = block->graphs.alive();
  if (graphs.empty()) return false;
  const std::lock_guard lock(mutex_);
  HeldForGraph& held = held_[graphs[0]];
  const bool is_temporary = graphs.size() == 1 && block->born_in == graphs[0];
  Blocks& blocks = is_temporary ? held.temporaries[block->memory.bytes()] : held.others;
  blocks.push_back(std::move(block));
  return true;
}

std::unique_ptr<Block> Pool::take_temporary(std::size_t bytes, const GraphRef& graph) {
  const std::lock_guard lock(mutex_);
  Blocks& blocks = held_[graph].temporaries[bytes];
  if (blocks.empty()) return nullptr;
  std::unique_ptr<Block> block = std::move(blocks.back());
  blocks.pop_back();
  return block;
}

void Pool::recover_from_graphs() {
  Blocks freed;
  {
    const std::lock_guard lock(mutex_);
    for (auto it = held_.begin(); it != held_.end();) {
      if (!(it++)->first->is_destroyed) continue;
      HeldForGraph held = std::move(held_.extract(std::prev(it)).mapped());
      std::ranges::move(held.others, std::back_inserter(freed));
      for (auto& [bytes, blocks] : held.temporaries)
        std::ranges::move(blocks, std::back_inserter(freed));
    }
  }
  for (std::unique_ptr<Block>& block : freed) give_back(std::move(block));
}

std::unique_ptr<Block> Pool::take_idle(std::size_t bytes, const StreamScope& scope) {
  const std::lock_guard lock(mutex_);
  const auto found = idle_.find(bytes);
  if (found == idle_.end() || found->second.empty()) return nullptr;
  auto& blocks = found->second;
  const auto own = std::find_if(blocks.rbegin(), blocks.rend(),
                                [&](const auto& block) { return block->usage.is_only_on(scope); });
  if (own != blocks.rend()) {
    std::swap(*own, blocks.back());
  } else if (blocks.back()->usage.is_in_capture()) {
    return nullptr;
  }
  std::unique_ptr<Block> block = std::move(blocks.back());
  blocks.pop_back();
  stats_.bytes_idle -= bytes;
  stats_.bytes_in_use += bytes;
  peak_ = std::max(peak_, stats_.bytes_in_use);
  return block;
}

std::unique_ptr<Block> Pool::take_new(std::size_t bytes, const ScopeRef& scope) {
  constexpr std::uint64_t always_kept = 64 << 20;
  std::unique_lock lock(mutex_);
  if (stats_.bytes_in_use + bytes > limit_) {
    refuse<OutOfMemory>("allocate", bytes, " bytes, with ", stats_.bytes_in_use,
                        " in use, are past the limit of ", limit_, " set for ", device_.info().id);
  }
  stats_.bytes_in_use += bytes;
  const std::uint64_t peak = std::max(peak_, stats_.bytes_in_use);
  const bool holds_too_much =
      stats_.bytes_in_use + stats_.bytes_idle > std::min(limit_, 2 * peak + always_kept);
  lock.unlock();

  try {
    if (holds_too_much) release_idle();
    std::unique_ptr<Block> block;
    try {
      block = allocate(bytes, scope);
    } catch (const OutOfMemory&) {
      release_idle();
      block = allocate(bytes, scope);
    }
    lock.lock();
    ++stats_.allocations;
    peak_ = std::max(peak_, peak);
    return block;
  } catch (...) {
    lock.lock();
    stats_.bytes_in_use -= bytes;
    throw;
  }
}

std::unique_ptr<Block> Pool::allocate(std::size_t bytes, const ScopeRef& scope) {
  if (!host_allocate_) return std::make_unique<Block>(device_.allocate(uint8, bytes));
  void* const address = host_allocate_(bytes, scope->stream);
  if (address == nullptr) {
    refuse<OutOfMemory>("allocate", "the host's allocator has no ", bytes, " bytes");
  }
  auto block = std::make_unique<Block>(device_.adopt_memory(address, uint8, bytes));
  block->home = scope;
  block->usage.write(scope);
  return block;
}

void Pool::give_back(std::unique_ptr<Block> block) noexcept try {
  if (hold_for_graph(block)) return;
  const std::size_t bytes = block->memory.bytes();
  std::unique_lock lock(mutex_);
  stats_.bytes_in_use -= bytes;
  if (host_release_) {
    lock.unlock();
    block->usage.write(block->home);
    host_release_(block->memory.address(), bytes, block->home->stream);
  } else if (stats_.bytes_in_use + stats_.bytes_idle + bytes <= limit_) {
    idle_[bytes].push_back(std::move(block));
    stats_.bytes_idle += bytes;
  }
} catch (const std::exception&) {
  // The device is lost, or was the parent's. Its memory can't be handed on safely.
}

void Pool::limit(std::uint64_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    if (stats_.bytes_in_use + stats_.bytes_idle <= limit_) return;
  }
  release_idle();
}

void Pool::release_idle() {
  recover_from_graphs();
  decltype(idle_) blocks;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  blocks.swap(idle_);
  stats_.bytes_idle = 0;
}

RuntimeStats Pool::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

}  // namespace kjit::runtime
