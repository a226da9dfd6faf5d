// The remote store on a plain HTTP server, which the S3 store builds on.
#pragma once

#include <string>

#include "remote/stores/http_client.h"
#include "remote/stores/store.h"
#include "remote/stores/url.h"

namespace kjit::remote {

/// GET, PUT and DELETE of `URL/NAME`, which is all that ccache and Bazel ask of a server.
class HttpStore : public virtual Store {
 public:
  /// A password with no user is a bearer token.
  HttpStore(Url url, TlsFiles tls) : url_(std::move(url)), client_(std::move(tls)) {}

  Replies get(std::span<const std::string> names, Deadline& deadline) override;
  void put(std::span<const Object> objects, Deadline& deadline) override;
  void remove(std::span<const std::string> names, Deadline& deadline) override;
  std::optional<Page> list(const std::string&, Deadline&) override { return std::nullopt; }

 protected:
  virtual void authorize(std::span<HttpRequest> requests, Deadline& deadline);
  /// Whether the reply says that the credentials have expired, and `authorize` may have new ones.
  virtual bool renews_credentials(const HttpReply&) { return false; }
  virtual bool means_absent(const HttpReply& reply) const { return reply.status == 404; }
  /// Never quotes the body, where a server may repeat a secret.
  virtual std::string explain(const HttpReply& reply) const;

  /// A transient failure has used up the time-out, which must not be waited for twice.
  template <class Failure>
  [[noreturn]] void fail(const HttpReply& reply) const {
    if (reply.is_transient()) throw TimedOut(explain(reply));
    throw Failure(explain(reply));
  }

  std::vector<HttpReply> send(const std::vector<HttpRequest>& requests, Deadline& deadline);
  HttpRequest request_for(const char* method, const std::string& name,
                          std::string_view body = {}) const {
    return {method, base_ + name, body};
  }
  std::vector<HttpRequest> requests_for(const char* method,
                                        std::span<const std::string> names) const;

 private:
  Url url_;
  const std::string base_ = url_.str() + '/';
  HttpClient client_;
};

}  // namespace kjit::remote
