#include "remote/lease_keeper.h"

#include "base/hash.h"

namespace kjit::remote {

LeaseKeeper::LeaseKeeper(Client& client, CircuitBreaker& breaker, std::chrono::milliseconds term)
    : client_(client),
      breaker_(breaker),
      term_(term),
      renewer_(term / 4, [this] { return renew(); }) {}

std::vector<LeaseKeeper::Outcome> LeaseKeeper::take(std::span<const std::string> names) {
  // A new holder each time, so that releasing an old lease late never ends a new one.
  const std::string holder = random_digest().str();
  std::vector<Lease> leases;
  for (const std::string& name : names) leases.push_back({name, holder});
  Store::Replies holders(names.size());
  breaker_.write_for_caller([&] { holders = client_.take(leases, term_); });

  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (holders[i] != holder) {
      outcomes.push_back({.other_holder = std::move(holders[i])});
      continue;
    }
    outcomes.push_back({.won = leases[i]});
    const std::lock_guard lock(mutex_);
    held_[names[i]] = holder;
  }
  renewer_.wake();
  return outcomes;
}

void LeaseKeeper::release(std::span<const Lease> leases) {
  for (const auto& [name, holder] : leases) {
    const std::lock_guard lock(mutex_);
    if (const auto held = held_.find(name); held != held_.end() && held->second == holder) {
      held_.erase(held);
    }
  }
  breaker_.write([&] { client_.renew(leases, {}); });
}

bool LeaseKeeper::renew() {
  std::vector<Lease> leases;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, holder] : held_) leases.push_back({name, holder});
  }
  try {
    client_.renew(leases, term_);
  } catch (const std::exception&) {
    // The next try still comes in time, even while the store is being left alone for other work.
  }
  return !leases.empty();
}

}  // namespace kjit::remote
