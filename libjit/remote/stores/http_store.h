// The remote store on a plain HTTP server, which the S3 store builds on.
#pragma once

#include <string>

#include "remote/stores/http_client.h"
#include "remote/stores/store.h"
#include "remote/stores/url.h"

namespace kjit::remote {

/// GET, PUT and DELETE of `URL/NAME`, which is all that ccache and Bazel ask of a server.
class HttpStore : public Store {
 public:
  /// A password with no user is a bearer token.
  HttpStore(Url url, std::string ca_file) : url_(std::move(url)), client_(std::move(ca_file)) {}

  Replies get(std::span<const std::string> names, Deadline& deadline) override;
  void put(std::span<const Object> objects, Deadline& deadline) override;
  void remove(std::span<const std::string> names, Deadline& deadline) override;
  std::optional<Page> list(const std::string&, Deadline&) override { return std::nullopt; }

 protected:
  virtual void authorize(HttpRequest& request) const;
  virtual bool means_absent(const HttpReply& reply) const { return reply.status == 404; }
  /// Never quotes the body, where a server may repeat a secret.
  virtual std::string explain(const HttpReply& reply) const;

  std::vector<HttpReply> send(std::vector<HttpRequest> requests, Deadline& deadline);

 private:
  std::vector<HttpRequest> requests_for(const char* method,
                                        std::span<const std::string> names) const;

  Url url_;
  const std::string base_ = url_.str() + '/';
  HttpClient client_;
};

}  // namespace kjit::remote
