#include "cache/memory_tier.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace kjit::cache {

inline void MemoryTier::Stripe::lock() {
  while (busy.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

inline MemoryTier::Slot& MemoryTier::Stripe::slot_for(Digest key) {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = key.low & mask;
  while (slots[at].key != key && slots[at].value) at = (at + 1) & mask;
  return slots[at];
}

void MemoryTier::Stripe::add(Slot slot) {
  if (2 * ++size >= slots.size()) {
    for (Slot& old : std::exchange(slots, std::vector<Slot>(slots.size() * 4))) {
      if (old.value) slot_for(old.key) = std::move(old);
    }
  }
  slot_for(slot.key) = std::move(slot);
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
    if (Slot& slot = stripe.slot_for(key); slot.value) [[likely]] {
      ++stripe.hits;
      slot.used = clock_.load(std::memory_order_relaxed);
      return slot.value;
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
  if (!stripe.slot_for(key).value) stripe.add({key, value, clock_});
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
std::vector<MemoryTier::Slot> MemoryTier::drain_stripes() {
  std::vector<Slot> drained;
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe);
    stripe.size = 0;
    for (Slot& slot : std::exchange(stripe.slots, std::vector<Slot>(1))) {
      if (!slot.value) continue;
      std::uint64_t& used = shared_.at(slot.key).used;
      used = std::max(used, slot.used);
      drained.push_back(std::move(slot));
    }
  }
  return drained;
}

void MemoryTier::insert(Digest key, Value value, std::uint64_t epoch) {
  std::vector<Slot> leaving;  // Unloading a module takes time, so it happens after the unlock.
  const std::lock_guard lock(mutex_);
  if (epoch != epoch_) return;
  if (const auto old = shared_.find(key); old != shared_.end()) {
    leaving = drain_stripes();
    leaving.push_back(std::move(old->second));
  }
  shared_[key] = {key, std::move(value), ++clock_};
  if (shared_.size() <= capacity_) return;

  std::ranges::move(drain_stripes(), std::back_inserter(leaving));
  std::vector<Slot*> by_age;
  by_age.reserve(shared_.size());
  for (auto& [digest, slot] : shared_) by_age.push_back(&slot);
  std::ranges::sort(by_age, {}, &Slot::used);
  by_age.resize(shared_.size() - (capacity_ - capacity_ / 4));
  for (Slot* slot : by_age) shared_.erase(leaving.emplace_back(std::move(*slot)).key);
}

void MemoryTier::clear() {
  std::vector<Slot> drained;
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
