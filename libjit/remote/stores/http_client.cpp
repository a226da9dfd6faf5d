#include "remote/stores/http_client.h"

#include <array>
#include <list>

#include "base/limits.h"
#include "remote/stores/curl.h"
#include "remote/stores/retry.h"
#include "remote/stores/store.h"

namespace kjit::remote {
namespace {

/// A connection costs both sides a handshake, and the server has thousands of nodes to keep. So a
/// few stay open, and more are used only for reads, where each then carries several.
constexpr std::size_t connections_kept = 8;
constexpr std::size_t most_connections = 64;
constexpr std::size_t requests_per_connection = 6;

/// A connection that keeps breaking is more likely misconfigured than busy.
constexpr int most_drops = 3;

bool was_dropped(CURLcode result) {
  constexpr std::array codes{CURLE_GOT_NOTHING,  CURLE_SEND_ERROR, CURLE_RECV_ERROR,
                             CURLE_PARTIAL_FILE, CURLE_HTTP2,      CURLE_HTTP2_STREAM};
  return std::ranges::count(codes, result) > 0;
}

/// One request on its way.
class Exchange {
 public:
  Exchange(Multi& multi, const TlsFiles& tls, const HttpRequest& request, HttpReply& destination,
           Deadline& deadline)
      : destination_(destination), deadline_(deadline), transfer_(multi, request.url, tls) {
    transfer_.set(CURLOPT_CUSTOMREQUEST, request.method);
    transfer_.set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{limits::remote_object_bytes});
    transfer_.set(CURLOPT_WRITEFUNCTION, receive);
    transfer_.set(CURLOPT_WRITEDATA, this);
    transfer_.set(CURLOPT_HEADERFUNCTION, receive_header);
    transfer_.set(CURLOPT_HEADERDATA, &reply_);
    if (!request.may_use_proxy) transfer_.set(CURLOPT_PROXY, "");
    if (!request.user.empty()) {
      transfer_.set(CURLOPT_USERNAME, request.user.c_str());
      transfer_.set(CURLOPT_PASSWORD, request.password.c_str());
    }
    if (request.has_body()) {
      transfer_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      transfer_.set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
      add_header(concat("Content-Type: ", request.content_type).c_str());
      add_header("Expect:");
      deadline.allow_for_sending(request.body.size());
    }
    for (const std::string& header : request.headers) add_header(header.c_str());
    transfer_.set(CURLOPT_HTTPHEADER, headers_.get());
  }

  bool is(const CURL* handle) const { return transfer_.handle() == handle; }

  void finish(CURLcode result) {
    if (result == CURLE_FILESIZE_EXCEEDED || result == CURLE_WRITE_ERROR) {
      destination_ = {.fault = oversized_reply};
    } else if (was_dropped(result)) {
      destination_ = {.fault = transfer_.explain(result)};
    } else {
      transfer_.check(result);
      reply_.status = transfer_.info<long>(CURLINFO_RESPONSE_CODE);
      destination_ = std::move(reply_);
      deadline_.note_reply();
    }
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

  static std::size_t receive_header(char* bytes, std::size_t, std::size_t count, void* to) try {
    HttpReply& reply = *static_cast<HttpReply*>(to);
    const std::string_view line(bytes, count);
    const std::string name = lower(line.substr(0, line.find(':')));
    const std::string value(trim(line.substr(std::min(name.size() + 1, count))));
    if (name == "etag") reply.etag = value;
    if (name == "retry-after") {
      reply.retry_after = std::chrono::seconds(to_number<unsigned>(value).value_or(0));
    }
    if (name == "date" || name == "last-modified") {
      if (const std::time_t time = curl().parse_date(value.c_str(), nullptr); time >= 0) {
        (name == "date" ? reply.date : reply.last_modified).emplace(time);
      }
    }
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  HttpReply reply_;
  HttpReply& destination_;
  Deadline& deadline_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl().list_destroy};
  Transfer transfer_;
};

}  // namespace

// S3 has its own ways to say that a request was too slow, or met another.
bool HttpReply::is_transient() const {
  constexpr std::array statuses{408, 429, 500, 502, 503, 504};
  return std::ranges::count(statuses, status) > 0 ||
         (status == 400 && contains(body, "<Code>RequestTimeout<")) ||
         (status == 409 && contains(body, "<Code>ConditionalRequestConflict<"));
}

HttpClient::HttpClient(TlsFiles tls) : tls_(std::move(tls)) {}
HttpClient::~HttpClient() = default;

std::vector<HttpReply> HttpClient::send(std::span<const HttpRequest> requests, Deadline& deadline) {
  std::vector<HttpReply> replies(requests.size());
  std::vector<Call> calls;
  calls.reserve(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) calls.push_back({&requests[i], &replies[i]});
  try {
    attempt(calls, deadline);
  } catch (const CacheError& error) {
    // One request that hangs must not cost the replies that came.
    if (std::ranges::none_of(replies, &HttpReply::status)) throw;
    for (HttpReply& reply : replies) {
      if (reply.status == 0 && reply.fault.empty()) reply.fault = error.what();
    }
    return replies;
  }

  Retry retry;
  while (true) {
    const std::size_t count = calls.size();
    std::chrono::seconds asked_for{};
    std::vector<Call> again;
    for (Call& call : calls) {
      const HttpReply& reply = *call.reply;
      const bool is_dropped = reply.status == 0 && reply.fault != oversized_reply;
      if (is_dropped ? ++call.drops == most_drops : !reply.is_transient()) continue;
      asked_for = std::max(asked_for, reply.retry_after);
      again.push_back(call);
    }
    calls = std::move(again);
    const bool made_progress = calls.size() < count;
    if (calls.empty()) return replies;
    if (made_progress) deadline.restart();
    if (!retry.pause(deadline, made_progress, asked_for)) return replies;
    // A refusal earns no time, or a store could go on refusing for ever.
    Deadline rest = deadline.part(deadline.timeout());
    try {
      attempt(calls, rest);
    } catch (const CacheError&) {
      return replies;
    }
  }
}

void HttpClient::attempt(std::span<const Call> calls, Deadline& deadline) {
  if (calls.empty()) return;
  if (!multi_) multi_ = std::make_unique<Multi>();
  const bool is_reading = calls[0].request->method == std::string_view("GET");
  const std::size_t at_once = std::clamp(calls.size() / requests_per_connection, connections_kept,
                                         is_reading ? most_connections : connections_kept);
  std::list<Exchange> running;
  for (auto next = calls.begin(); next != calls.end() || !running.empty();) {
    for (; next != calls.end() && running.size() < at_once; ++next) {
      running.emplace_back(*multi_, tls_, *next->request, *next->reply, deadline);
    }
    for (const Multi::Finished& finished : multi_->run(deadline)) {
      const auto exchange = std::ranges::find_if(
          running, [&](const Exchange& each) { return each.is(finished.handle); });
      exchange->finish(finished.result);
      running.erase(exchange);
    }
  }
  if (at_once > connections_kept) multi_.reset();
}

}  // namespace kjit::remote
