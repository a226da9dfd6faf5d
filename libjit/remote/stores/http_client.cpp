#include "remote/stores/http_client.h"

#include <list>

#include "base/limits.h"
#include "remote/stores/curl.h"
#include "remote/stores/store.h"

namespace kjit::remote {
namespace {

/// A connection costs both sides a handshake, and the server has thousands of nodes to keep. So a
/// few stay open, and more are used only for reads, where each then carries several.
constexpr std::size_t connections_kept = 8;
constexpr std::size_t most_connections = 64;
constexpr std::size_t requests_per_connection = 6;

/// One request on its way.
class Exchange {
 public:
  Exchange(Multi& multi, const std::string& ca_file, const HttpRequest& request, HttpReply& reply,
           Deadline& deadline)
      : reply_(reply), deadline_(deadline), transfer_(multi, request.url, ca_file) {
    transfer_.set(CURLOPT_CUSTOMREQUEST, request.method);
    transfer_.set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{limits::remote_object_bytes});
    transfer_.set(CURLOPT_WRITEFUNCTION, receive);
    transfer_.set(CURLOPT_WRITEDATA, this);
    if (!request.user.empty()) {
      transfer_.set(CURLOPT_USERNAME, request.user.c_str());
      transfer_.set(CURLOPT_PASSWORD, request.password.c_str());
    }
    if (request.method == std::string_view("PUT")) {
      transfer_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      transfer_.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
      add_header("Content-Type: application/octet-stream");
      add_header("Expect:");
      deadline.allow_for_sending(request.body.size());
    }
    for (const std::string& header : request.headers) add_header(header.c_str());
    transfer_.set(CURLOPT_HTTPHEADER, headers_.get());
  }

  bool is(const CURL* handle) const { return transfer_.handle() == handle; }

  void finish(CURLcode result) {
    if (result == CURLE_FILESIZE_EXCEEDED || result == CURLE_WRITE_ERROR) refuse_oversized_reply();
    transfer_.check(result);
    reply_.status = transfer_.info<long>(CURLINFO_RESPONSE_CODE);
    deadline_.note_reply();
  }

 private:
  void add_header(const char* line) {
    curl_slist* const first = curl().list_append(headers_.get(), line);
    if (first == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(first);
  }

  static std::size_t receive(char* bytes, std::size_t, std::size_t count, void* exchange) try {
    Exchange& self = *static_cast<Exchange*>(exchange);
    if (self.reply_.body.size() + count > limits::remote_object_bytes) return 0;
    self.reply_.body.append(bytes, count);
    self.deadline_.note_received(count);
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  HttpReply& reply_;
  Deadline& deadline_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl().list_destroy};
  Transfer transfer_;
};

}  // namespace

HttpClient::HttpClient(std::string ca_file) : ca_file_(std::move(ca_file)) {}
HttpClient::~HttpClient() = default;

std::vector<HttpReply> HttpClient::send(std::span<const HttpRequest> requests, Deadline& deadline) {
  if (!multi_) multi_ = std::make_unique<Multi>();
  std::vector<HttpReply> replies(requests.size());
  const bool is_reading = !requests.empty() && requests[0].method == std::string_view("GET");
  const std::size_t at_once =
      std::clamp(requests.size() / requests_per_connection, connections_kept,
                 is_reading ? most_connections : connections_kept);
  std::list<Exchange> running;
  for (std::size_t next = 0; next < requests.size() || !running.empty();) {
    for (; next < requests.size() && running.size() < at_once; ++next) {
      running.emplace_back(*multi_, ca_file_, requests[next], replies[next], deadline);
    }
    for (const Multi::Finished& finished : multi_->run(deadline)) {
      const auto exchange = std::ranges::find_if(
          running, [&](const Exchange& each) { return each.is(finished.handle); });
      exchange->finish(finished.result);
      running.erase(exchange);
    }
  }
  if (at_once > connections_kept) multi_.reset();
  return replies;
}

}  // namespace kjit::remote
