// Makes many HTTP requests at once, through libcurl.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/deadline.h"
#include "remote/stores/tls_files.h"

namespace kjit::remote {

class Multi;

struct HttpRequest {
  bool has_body() const { return method[0] == 'P'; }  // PUT or POST.

  const char* method = "GET";
  std::string url{};
  std::string_view body{};
  const char* content_type = "application/octet-stream";  ///< Sent only with a body.
  std::vector<std::string> headers{};
  /// For basic authentication.
  std::string user{};
  std::string password{};
  bool may_use_proxy = true;
};

struct HttpReply {
  bool is_success() const { return status / 100 == 2; }
  /// Whether the server is throttling, or failing in a way that passes.
  bool is_transient() const;

  long status = 0;  ///< 0 if no whole reply came.
  std::string body{};
  std::string fault{};  ///< Why none came.

  std::string etag{};
  /// Both are by the server's clock, since 1970.
  std::optional<std::chrono::seconds> date{};
  std::optional<std::chrono::seconds> last_modified{};
  std::chrono::seconds retry_after{};
};

/// Sends many requests at once. It verifies certificates, and follows no redirection, so it
/// contacts only the hosts that it is given, or the proxy that the usual variables name.
class HttpClient {
 public:
  explicit HttpClient(TlsFiles tls = {});
  ~HttpClient();

  /// A reply to each. It repeats those whose failure is transient for as long as the deadline
  /// allows, and those whose connection breaks a few times. Throws CacheError if there is no server
  /// to ask, or if it falls silent before each request has had one attempt.
  std::vector<HttpReply> send(std::span<const HttpRequest> requests, Deadline& deadline);

 private:
  struct Call {
    const HttpRequest* request;
    HttpReply* reply;
    int drops = 0;
  };
  void attempt(std::span<const Call> calls, Deadline& deadline);

  TlsFiles tls_;
  std::unique_ptr<Multi> multi_;
};

}  // namespace kjit::remote
