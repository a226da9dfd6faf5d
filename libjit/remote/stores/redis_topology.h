// Which Redis server has which keys.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/redis_connection.h"

namespace kjit::remote {

/// The hash slot of a key that has no braces in it.
unsigned redis_slot(std::string_view key);

/// `HOST:PORT`, from a host as a server names it. An empty one means that of `origin`, the server
/// that said so. Nothing if it is not an address.
std::optional<std::string> redis_address(std::string_view host, std::string_view port,
                                         std::string_view origin);

/// What an engine's connections have learnt of the servers. Safe to share between threads.
class RedisTopology {
 public:
  /// `seeds` are the URL's addresses. The first has every slot, until something says otherwise.
  explicit RedisTopology(std::vector<std::string> seeds);

  std::string master_of(unsigned slot) const;
  /// The lowest slot of each master, in order.
  std::vector<unsigned> first_slots() const;
  /// The servers that may know where the masters are, in a random order.
  std::vector<std::string> informants() const;

  enum class Kind { unknown, single, cluster };
  Kind kind() const;
  /// Nothing changes once the kind is `cluster`.
  void set_kind(Kind kind);

  void set_master(const std::string& address);
  void move_slot(unsigned slot, const std::string& address);
  /// Takes the reply of `origin` to CLUSTER SLOTS. False if it assigns no slot.
  bool load(const RedisReply& slots, std::string_view origin);

 private:
  std::uint16_t number_of(const std::string& address);

  const std::vector<std::string> seeds_;
  mutable std::mutex mutex_;
  Kind kind_ = Kind::unknown;
  std::vector<std::string> servers_;
  std::vector<std::uint16_t> masters_;  // For each slot, a place in `servers_`.
};

}  // namespace kjit::remote
