#include "remote/stores/http_store.h"

#include "remote/stores/stores.h"
#include "remote/stores/too_large.h"

namespace kjit::remote {
namespace {

bool is_success(const HttpReply& reply) { return reply.status / 100 == 2; }

/// A large service fails a request now and then, and expects it to be repeated. One that says it is
/// overloaded is not asked again.
constexpr int most_attempts = 3;
bool may_pass(const HttpReply& reply) { return reply.status == 500 || reply.status == 502; }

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
  Replies objects;
  for (HttpReply& reply : send(requests_for("GET", names), deadline)) {
    if (reply.status == 200) {
      objects.emplace_back(std::move(reply.body));
    } else if (means_absent(reply)) {
      objects.emplace_back();
    } else {
      throw CacheError(explain(reply));
    }
  }
  return objects;
}

void HttpStore::put(std::span<const Object> objects, Deadline& deadline) {
  std::vector<HttpRequest> requests;
  for (const auto& [name, bytes] : objects) requests.push_back({"PUT", base_ + name, bytes});
  const std::vector<HttpReply> replies = send(std::move(requests), deadline);
  std::set<std::string> too_large;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    if (replies[i].status == 413) {
      too_large.insert(objects[i].name);
    } else if (!is_success(replies[i])) {
      throw Declined(explain(replies[i]));
    }
  }
  if (!too_large.empty()) throw TooLarge(explain({413, ""}), std::move(too_large));
}

void HttpStore::remove(std::span<const std::string> names, Deadline& deadline) {
  for (const HttpReply& reply : send(requests_for("DELETE", names), deadline)) {
    if (!is_success(reply) && !means_absent(reply)) throw Declined(explain(reply));
  }
}

void HttpStore::authorize(HttpRequest& request) const {
  request.user = url_.user;
  request.password = url_.password;
  if (url_.user.empty() && !url_.password.empty()) {
    request.headers.push_back("Authorization: Bearer " + url_.password);
  }
}

std::string HttpStore::explain(const HttpReply& reply) const {
  return concat("HTTP status ", reply.status, meaning_of(reply.status));
}

std::vector<HttpReply> HttpStore::send(std::vector<HttpRequest> requests, Deadline& deadline) {
  for (HttpRequest& request : requests) authorize(request);
  std::vector<HttpReply> replies = client_.send(requests, deadline);
  for (int attempt = 1; attempt < most_attempts; ++attempt) {
    std::vector<HttpRequest> again;
    for (std::size_t i = 0; i < replies.size(); ++i) {
      if (may_pass(replies[i])) again.push_back(requests[i]);
    }
    if (again.empty()) break;
    std::vector<HttpReply> fresh = client_.send(again, deadline);
    auto next = fresh.begin();
    for (HttpReply& reply : replies) {
      if (may_pass(reply)) reply = std::move(*next++);
    }
  }
  return replies;
}

std::vector<HttpRequest> HttpStore::requests_for(const char* method,
                                                 std::span<const std::string> names) const {
  std::vector<HttpRequest> requests;
  for (const std::string& name : names) requests.push_back({method, base_ + name});
  return requests;
}

Connector http_store(const Url& url, const std::string& ca_file) {
  if (url.host.empty()) throw InvalidArgument("the URL has no host");
  return [=] { return std::make_unique<HttpStore>(url, ca_file); };
}

}  // namespace kjit::remote
