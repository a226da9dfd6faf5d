#include "remote/stores/http_store.h"

#include "remote/stores/partial_replies.h"
#include "remote/stores/stores.h"
#include "remote/stores/too_large.h"

namespace kjit::remote {
namespace {

std::string_view meaning_of(long status) {
  switch (status) {
    case 401:
    case 403: return ": check the credentials and what they allow";
    case 404:
    case 409: return ": check the URL's path";
    case 405:
    case 501: return ": the server doesn't allow this method";
    case 413: return ": the entry is larger than the server allows";
    case 429:
    case 503: return ": the server is overloaded";
    case 507: return ": the server is full";
    default: return status / 100 == 3 ? ": redirections are not followed" : "";
  }
}

}  // namespace

Store::Replies HttpStore::get(std::span<const std::string> names, Deadline& deadline) {
  std::vector<HttpReply> replies = send(requests_for("GET", names), deadline);
  PartialReplies objects(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    objects.fill(i, [&]() -> std::optional<std::string> {
      if (replies[i].status == 200) return std::move(replies[i].body);
      if (means_absent(replies[i])) return std::nullopt;
      fail<CacheError>(replies[i]);
    });
  }
  return objects.finish();
}

void HttpStore::put(std::span<const Object> objects, Deadline& deadline) {
  std::vector<HttpRequest> requests;
  for (const auto& [name, bytes] : objects) requests.push_back(request_for("PUT", name, bytes));
  const std::vector<HttpReply> replies = send(requests, deadline);
  std::set<std::string> too_large;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].status == 413) {
      too_large.insert(objects[i].name);
    } else if (!replies[i].is_success()) {
      fail<Declined>(replies[i]);
    }
  }
  if (!too_large.empty()) throw TooLarge(explain({413}), std::move(too_large));
}

void HttpStore::remove(std::span<const std::string> names, Deadline& deadline) {
  for (const HttpReply& reply : send(requests_for("DELETE", names), deadline)) {
    if (!reply.is_success() && !means_absent(reply)) fail<Declined>(reply);
  }
}

void HttpStore::authorize(std::span<HttpRequest> requests, Deadline&) {
  for (HttpRequest& request : requests) {
    request.user = url_.user;
    request.password = url_.password;
    if (url_.user.empty() && !url_.password.empty()) {
      request.headers.push_back("Authorization: Bearer " + url_.password);
    }
  }
}

std::string HttpStore::explain(const HttpReply& reply) const {
  if (reply.status == 0) return reply.fault;
  return concat("HTTP status ", reply.status, meaning_of(reply.status));
}

std::vector<HttpReply> HttpStore::send(const std::vector<HttpRequest>& requests,
                                       Deadline& deadline) {
  const auto authorize_and_send = [&] {
    std::vector<HttpRequest> copies = requests;
    authorize(copies, deadline);
    return client_.send(copies, deadline);
  };
  std::vector<HttpReply> replies = authorize_and_send();
  const bool has_expired = std::ranges::any_of(
      replies, [&](const HttpReply& reply) { return renews_credentials(reply); });
  if (has_expired) return authorize_and_send();
  return replies;
}

std::vector<HttpRequest> HttpStore::requests_for(const char* method,
                                                 std::span<const std::string> names) const {
  std::vector<HttpRequest> requests;
  for (const std::string& name : names) requests.push_back(request_for(method, name));
  return requests;
}

Connector http_store(const Url& url, const TlsFiles& tls) {
  if (url.host.empty()) throw InvalidArgument("the URL has no host");
  return [=] { return std::make_unique<HttpStore>(url, tls); };
}

}  // namespace kjit::remote
