// The first tier, which keeps what this process has used.
#pragma once

#include <kjit/key.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/hash.h"

namespace kjit::cache {

/// Binaries, kernels and modules by a hash of their request; the hash also implies the type.
/// When it is full, the least recently used quarter leaves.
///
/// A hit writes to no memory that another thread uses. Each thread has a stripe, which fronts the
/// shared table with its own lock, and with its own reference count for each value.
class MemoryTier {
 public:
  using Value = std::shared_ptr<const void>;

  explicit MemoryTier(std::size_t capacity) : capacity_(capacity) {}

  /// Counts a hit. Null if absent.
  Value find(Digest key);
  /// The same, uncounted, and past the stripes.
  Value peek(Digest key);
  /// `epoch` is from before the value's files were looked at. If there has been a `clear` since,
  /// the value may be out of date, and is not kept.
  void insert(Digest key, Value value, std::uint64_t epoch);
  void clear();
  std::uint64_t epoch() const { return epoch_; }

  /// The hits since the last call.
  std::uint64_t take_hits();

 private:
  struct Item {
    Digest key;
    Value value;
    std::uint64_t used = 0;
  };

  /// An open-addressed table, at most half full.
  struct alignas(128) Stripe {
    std::atomic<bool> busy{false};
    std::uint64_t hits = 0;
    std::size_t size = 0;
    std::vector<Item> items = std::vector<Item>(1);

    void lock();
    void unlock() { busy.store(false, std::memory_order_release); }
    Item& item_for(Digest key);
    void add(Item item);
  };

  Stripe& own_stripe();
  Value promote(Stripe& stripe, Digest key);
  std::vector<Item> drain_stripes();

  const std::size_t capacity_;
  std::array<Stripe, 32> stripes_;
  /// Advances at each insertion, which is all the order that eviction needs.
  alignas(128) std::atomic<std::uint64_t> clock_{0};
  alignas(128) std::mutex mutex_;  // Taken before a stripe's lock.
  std::unordered_map<Digest, Item, DigestHash> shared_;
  std::atomic<std::uint64_t> epoch_{0};
};

}  // namespace kjit::cache
