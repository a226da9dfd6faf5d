// Gets Redis commands to the servers that have their keys, through moved slots and fail-overs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "remote/stores/redis_servers.h"

namespace kjit::remote {

struct RedisCommand {
  /// For the server that has this key.
  RedisCommand(std::string_view key, std::initializer_list<std::string_view> words)
      : RedisCommand(redis_slot(key), words) {}
  RedisCommand(unsigned of_slot, std::initializer_list<std::string_view> words)
      : slot(of_slot), bytes(format_redis_command(words)) {}

  unsigned slot;
  std::string bytes;
};

/// The libraries that speak to clusters make their own connections, which block on a name look-up
/// and have no deadline for a whole exchange. So kjit follows the redirections itself.
///
/// One thread at a time.
class RedisRouter {
 public:
  explicit RedisRouter(RedisServers servers) : servers_(std::move(servers)) {}

  /// A reply to each, all of which may be repeated without harm. Each server gets its share at once
  /// and in order. A command that still has no server when time is up gets a reply that `is_lost`.
  /// Throws Error if no server answers at all.
  std::vector<RedisReply> run(std::span<const RedisCommand> commands, Deadline& deadline);

  /// A slot of each master.
  std::vector<unsigned> masters(Deadline& deadline);

 private:
  struct Pending {
    const RedisCommand* command;
    RedisReply* reply;
    std::string asked_of{};  ///< Where an ASK has sent it, for one attempt.
  };
  /// What one attempt leaves to do.
  struct Rest {
    std::vector<Pending> pending;
    bool is_map_stale = false;
    bool must_pause = false;
    std::string suspect;
  };

  void finish(std::vector<Pending> pending, Deadline& deadline);
  Rest attempt(std::vector<Pending> pending, Deadline& deadline, bool is_first);
  void sort_out(Pending one, const std::string& address, Rest& rest);

  RedisServers servers_;
};

}  // namespace kjit::remote
