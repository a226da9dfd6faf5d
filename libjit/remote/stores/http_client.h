// Makes many HTTP requests at once, through libcurl.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/deadline.h"

namespace kjit::remote {

class Multi;

struct HttpRequest {
  const char* method = "GET";
  std::string url{};
  std::string_view body{};
  std::vector<std::string> headers{};
  /// For basic authentication.
  std::string user{};
  std::string password{};
};

struct HttpReply {
  long status = 0;
  std::string body;
};

/// Sends many requests at once. It verifies certificates, and follows no redirection, so it
/// contacts only the hosts that it is given, or the proxy that the usual variables name.
class HttpClient {
 public:
  explicit HttpClient(std::string ca_file);
  ~HttpClient();

  /// Throws CacheError unless every request gets a whole reply, of whatever status.
  std::vector<HttpReply> send(std::span<const HttpRequest> requests, Deadline& deadline);

 private:
  std::string ca_file_;
  std::unique_ptr<Multi> multi_;
};

}  // namespace kjit::remote
