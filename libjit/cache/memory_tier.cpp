#include "cache/memory_tier.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace kjit::cache {

inline void MemoryTier::Stripe::lock() {
  while (busy.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

inline MemoryTier::Item& MemoryTier::Stripe::item_for(Digest key) {
  const std::size_t mask = items.size() - 1;
  std::size_t at = key.low & mask;
  while (items[at].key != key && items[at].value) at = (at + 1) & mask;
  return items[at];
}

void MemoryTier::Stripe::add(Item item) {
  if (2 * ++size >= items.size()) {
    for (Item& old : std::exchange(items, std::vector<Item>(items.size() * 4))) {
      if (old.value) item_for(old.key) = std::move(old);
    }
  }
  item_for(item.key) = std::move(item);
}

inline MemoryTier::Stripe& MemoryTier::own_stripe() {
  static std::atomic<unsigned> threads_seen{0};
  thread_local unsigned number = 0;
  if (number == 0) [[unlikely]]
    number = ++threads_seen;
  return stripes_[number % stripes_.size()];
}

MemoryTier::Value MemoryTier::find(Digest key) {
  Stripe& stripe = own_stripe();
  {
    const std::lock_guard lock(stripe);
    if (Item& item = stripe.item_for(key); item.value) [[likely]] {
      ++stripe.hits;
      item.used = clock_.load(std::memory_order_relaxed);
      return item.value;
    }
  }
  return promote(stripe, key);
}

MemoryTier::Value MemoryTier::promote(Stripe& stripe, Digest key) {
  const std::lock_guard lock(mutex_);
  const auto found = shared_.find(key);
  if (found == shared_.end()) return nullptr;
  const auto owner = std::make_shared<const Value>(found->second.value);
  Value value(owner, owner->get());

  const std::lock_guard stripe_lock(stripe);
  ++stripe.hits;
  if (!stripe.item_for(key).value) stripe.add({key, value, clock_});
  return value;
}

MemoryTier::Value MemoryTier::peek(Digest key) {
  const std::lock_guard lock(mutex_);
  const auto found = shared_.find(key);
  if (found == shared_.end()) return nullptr;
  found->second.used = clock_;
  return found->second.value;
}

/// Empties the stripes, and tells the shared table what they used. Needs the mutex.
std::vector<MemoryTier::Item> MemoryTier::drain_stripes() {
  std::vector<Item> drained;
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe);
    stripe.size = 0;
    for (Item& item : std::exchange(stripe.items, std::vector<Item>(1))) {
      if (!item.value) continue;
      std::uint64_t& used = shared_.at(item.key).used;
      used = std::max(used, item.used);
      drained.push_back(std::move(item));
    }
  }
  return drained;
}

void MemoryTier::insert(Digest key, Value value, std::uint64_t epoch) {
  std::vector<Item> leaving;  // Unloading a module takes time, so it happens after the unlock.
  const std::lock_guard lock(mutex_);
  if (epoch != epoch_) return;
  if (const auto old = shared_.find(key); old != shared_.end()) {
    leaving = drain_stripes();
    leaving.push_back(std::move(old->second));
  }
  shared_[key] = {key, std::move(value), ++clock_};
  if (shared_.size() <= capacity_) return;

  std::ranges::move(drain_stripes(), std::back_inserter(leaving));
  std::vector<Item*> by_age;
  by_age.reserve(shared_.size());
  for (auto& [digest, item] : shared_) by_age.push_back(&item);
  std::ranges::sort(by_age, {}, &Item::used);
  by_age.resize(shared_.size() - (capacity_ - capacity_ / 4));
  for (Item* item : by_age) shared_.erase(leaving.emplace_back(std::move(*item)).key);
}

void MemoryTier::clear() {
  std::vector<Item> drained;
  decltype(shared_) leaving;
  const std::lock_guard lock(mutex_);
  drained = drain_stripes();
  leaving.swap(shared_);
  ++epoch_;
}

std::uint64_t MemoryTier::take_hits() {
  std::uint64_t total = 0;
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe);
    total += std::exchange(stripe.hits, 0);
  }
  return total;
}

}  // namespace kjit::cache
