#include "remote/lease_keeper.h"

#include "base/hash.h"

namespace kjit::remote {

LeaseKeeper::LeaseKeeper(Client& client, Health& health, std::chrono::milliseconds term)
    : client_(client),
      health_(health),
      term_(term),
      renewer_(term / 4, [this] { return renew(); }) {}

std::vector<LeaseKeeper::Bid> LeaseKeeper::take(std::span<const std::string> names) {
  // A new holder each time, so that releasing an old lease late never ends a new one.
  const std::string holder = random_digest().str();
  std::vector<Lease> leases;
  for (const std::string& name : names) leases.push_back({name, holder});
  Store::Replies holders(names.size());
  health_.write_for_caller([&] { holders = client_.take(leases, term_); });

  std::vector<Bid> bids;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (holders[i] != holder) {
      bids.push_back({.rival = std::move(holders[i])});
      continue;
    }
    bids.push_back({.won = leases[i]});
    const std::lock_guard lock(mutex_);
    held_[names[i]] = holder;
  }
  renewer_.wake();
  return bids;
}

void LeaseKeeper::release(std::span<const Lease> leases) {
  for (const auto& [name, holder] : leases) {
    const std::lock_guard lock(mutex_);
    if (const auto held = held_.find(name); held != held_.end() && held->second == holder) {
      held_.erase(held);
    }
  }
  health_.write([&] { client_.renew(leases, {}); });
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
