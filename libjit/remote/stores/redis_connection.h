// Sends commands to a Redis server, and reads its replies.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/curl.h"
#include "remote/stores/store.h"
#include "remote/stores/url.h"

namespace kjit::remote {

/// The server works, and refuses the user, the password or the database.
class LoginRefused : public CacheError {
 public:
  using CacheError::CacheError;
};

struct RedisReply {
  /// An error's first word, or empty.
  std::string code() const;
  /// An error's cause and remedy. Redis may quote a command in the rest, which is never shown.
  std::string explain() const;

  bool is_error = false;
  bool is_lost = false;  ///< An error that still stood when the time for more attempts was up.
  std::optional<std::string> text{};  ///< Empty for nil, a number or an array.
  std::int64_t number = 0;
  std::vector<RedisReply> elements{};
  std::string fault{};  ///< For an error of the connection, and not of Redis.
};

std::string format_redis_command(std::initializer_list<std::string_view> command);

/// hiredis writes and reads the protocol, and libcurl carries it. hiredis's own connections have
/// no deadline for a whole reply, no limit on its size, and no TLS in many builds.
class RedisConnection {
 public:
  /// Connects to `HOST:PORT`. Throws Error.
  RedisConnection(const std::string& address, const std::optional<TlsFiles>& tls,
                  Deadline& deadline);

  void queue(std::initializer_list<std::string_view> command) {
    queue_formatted(format_redis_command(command));
  }
  void queue_formatted(std::string_view command);
  /// Sends what it can without waiting, so that several servers work at the same time.
  void start_sending();
  /// Sends all that is queued at once, and returns a reply to each.
  std::vector<RedisReply> flush(Deadline& deadline);

 private:
  std::size_t send_some(std::string_view bytes);
  std::size_t receive_some();
  std::optional<RedisReply> next_reply();
  [[noreturn]] void report_closed() const;

  std::unique_ptr<void, void (*)(void*)> reader_;
  Multi multi_;
  Transfer transfer_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
  bool may_lack_certificate_;  // Until the first reply shows that TLS has let it in.
  std::string outgoing_;
  std::size_t queued_ = 0;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
};

}  // namespace kjit::remote
