// Takes, renews and releases cluster leases.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "remote/circuit_breaker.h"
#include "remote/client.h"

namespace kjit::remote {

/// This engine's leases in a store, which it renews for as long as it holds them. Those of a node
/// that dies, stops or loses the store run out.
class LeaseKeeper {
 public:
  LeaseKeeper(Client& client, CircuitBreaker& breaker, std::chrono::milliseconds term);

  struct Outcome {
    std::optional<Lease> won;
    std::optional<std::string> other_holder;  ///< If neither is set, the store can't arbitrate now.
  };
  std::vector<Outcome> take(std::span<const std::string> names);
  void release(std::span<const Lease> leases);

 private:
  bool renew();

  Client& client_;
  CircuitBreaker& breaker_;
  const std::chrono::milliseconds term_;
  std::mutex mutex_;
  std::map<std::string, std::string> held_;  // Holders by name.
  os::Ticker renewer_;
};

}  // namespace kjit::remote
