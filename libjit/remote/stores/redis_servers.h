// Connections to the servers that a Redis URL leads to, and the search for their masters.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "remote/stores/redis_connection.h"
#include "remote/stores/redis_topology.h"

namespace kjit::remote {

/// What a Redis URL says.
struct RedisSettings {
  /// Throws InvalidArgument.
  RedisSettings(const Url& url, TlsFiles files);

  std::vector<std::string> seeds;  ///< Each is `HOST:PORT`.
  std::string user;
  std::string password;
  std::string database;
  std::string service;  ///< The master's name, if the seeds are Sentinels.
  std::optional<TlsFiles> tls;
};

/// One thread at a time. Calls throw Error.
class RedisServers {
 public:
  RedisServers(RedisSettings settings, std::shared_ptr<RedisTopology> topology)
      : settings_(std::move(settings)), topology_(std::move(topology)) {}

  RedisTopology& topology() { return *topology_; }
  bool uses_sentinel() const { return !settings_.service.empty(); }
  /// Whether another server could take the place of one that fails.
  bool can_fail_over() const;

  /// Connects and logs in, unless that has been done.
  RedisConnection& connect(const std::string& address, Deadline& deadline);
  void disconnect(const std::string& address) { connections_.erase(address); }

  /// Asks the Sentinels or the cluster's nodes where the masters are, and `suspect` last. Returns
  /// whether one could tell, and throws if none answered.
  bool find_masters(const std::string& suspect, const Deadline& deadline);

  /// The share of a deadline that one server may use up, where there are others to ask.
  static Deadline patience(const Deadline& deadline);

 private:
  void ask_sentinel(const std::string& address, Deadline& deadline);
  bool ask_node(const std::string& address, Deadline& deadline);
  void queue_login(RedisConnection& redis) const;

  RedisSettings settings_;
  std::shared_ptr<RedisTopology> topology_;
  std::map<std::string, std::unique_ptr<RedisConnection>> connections_;
};

}  // namespace kjit::remote
