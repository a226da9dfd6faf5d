// Sends commands to a Redis server, and reads its replies.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/curl.h"
#include "remote/stores/url.h"

namespace kjit::remote {

struct RedisReply {
  bool is_error = false;
  std::optional<std::string> text;  ///< Empty for nil, a number or an array.
  std::int64_t number = 0;
  std::vector<RedisReply> elements;
};

/// hiredis writes and reads the protocol, and libcurl carries it. hiredis's own connections have
/// no deadline for a whole reply, no limit on its size, and no TLS in many builds.
class RedisConnection {
 public:
  /// Connects. Throws Error.
  RedisConnection(const Url& url, const std::string& ca_file, Deadline& deadline);

  void queue(std::initializer_list<std::string_view> command);
  /// Sends all that is queued at once, and returns a reply to each.
  std::vector<RedisReply> flush(Deadline& deadline);

 private:
  std::size_t send_some(std::string_view bytes);
  std::size_t receive_some();
  std::optional<RedisReply> next_reply();

  std::unique_ptr<void, void (*)(void*)> reader_;
  Multi multi_;
  Transfer transfer_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
  std::string outgoing_;
  std::size_t queued_ = 0;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
};

}  // namespace kjit::remote
