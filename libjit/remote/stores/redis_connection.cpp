#include "remote/stores/redis_connection.h"

#include "base/limits.h"
#include "vendor/hiredis.h"

namespace kjit::remote {
namespace {

const vendor::Hiredis& hiredis() {
  const os::NoFork guard;
  static const vendor::Hiredis api(os::SharedLibrary::first_of(
      {"libhiredis.so.1", "libhiredis.so.1.1.0", "libhiredis.so.1.0.0", "libhiredis.so.0.14"},
      "hiredis"));
  return api;
}

/// No reply that kjit asks for nests deeper than three arrays.
RedisReply convert(const auto& raw, int depth = 0) {
  using enum vendor::RedisType;
  RedisReply reply{.is_error = raw.type == error, .number = raw.type == integer ? raw.integer : 0};
  if (raw.type == string || raw.type == status || raw.type == error) {
    reply.text.emplace(raw.str, raw.len);
  }
  for (std::size_t i = 0; raw.type == array && depth < 3 && i < raw.elements; ++i) {
    reply.elements.push_back(convert(*raw.element[i], depth + 1));
  }
  return reply;
}

}  // namespace

std::string RedisReply::code() const {
  if (!is_error || !text) return "";
  return text->substr(0, std::min(text->find(' '), std::size_t{20}));
}

std::string RedisReply::explain() const {
  if (!text) return fault;
  const std::string word = code();
  const auto is = [&](auto... codes) { return ((word == codes) || ...); };
  return concat("Redis says ", in_quotes(word),
                is("NOAUTH")         ? ": give its password in the URL"
                : is("WRONGPASS")    ? ": the user or password is wrong"
                : is("NOPERM")       ? ": the user may not do this"
                : is("OOM")          ? ": it is full; set its maxmemory-policy to allkeys-lru"
                : is("READONLY")     ? ": it is a replica"
                : is("CLUSTERDOWN")  ? ": a part of the cluster has no master"
                : is("MOVED", "ASK") ? ": the cluster names no server that has the key"
                : contains(*text, "clients")      ? ": it has too many clients"
                : contains(*text, "DB index")     ? ": it has no such database"
                : contains(*text, "cluster mode") ? ": a cluster has only database 0"
                : contains(*text, "password")     ? ": check the password"
                                                  : "");
}

std::string format_redis_command(std::initializer_list<std::string_view> command) {
  std::vector<const char*> words;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const int size =
      hiredis().format(&text, static_cast<int>(words.size()), words.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(text, hiredis().free_command);
  return {text, static_cast<std::size_t>(size)};
}

// With CONNECT_ONLY libcurl speaks no HTTP: the scheme only chooses TLS.
RedisConnection::RedisConnection(const std::string& address, const std::optional<TlsFiles>& tls,
                                 Deadline& deadline)
    : reader_(hiredis().create_reader(), hiredis().free_reader),
      transfer_(multi_, concat(tls ? "https://" : "http://", address), tls.value_or(TlsFiles{})),
      may_lack_certificate_(tls.has_value()) {
  if (!reader_) throw std::bad_alloc();
  transfer_.set(CURLOPT_CONNECT_ONLY, 1L);
  transfer_.set(CURLOPT_PROXY, "");
  transfer_.set(CURLOPT_TCP_KEEPALIVE, 1L);
  curl().set_option(transfer_.handle(), CURLOPT_SSL_ENABLE_ALPN, 0L);
  transfer_.check(multi_.run(deadline).at(0).result);
  socket_ = transfer_.info<curl_socket_t>(CURLINFO_ACTIVESOCKET);
}

void RedisConnection::queue_formatted(std::string_view command) {
  outgoing_ += command;
  ++queued_;
}

void RedisConnection::start_sending() {
  const os::NoSigpipe no_sigpipe;
  outgoing_.erase(0, send_some(outgoing_));
}

std::vector<RedisReply> RedisConnection::flush(Deadline& deadline) {
  const std::string commands = std::exchange(outgoing_, {});
  const std::size_t count = std::exchange(queued_, 0);
  deadline.allow_for_sending(commands.size());
  const os::NoSigpipe no_sigpipe;

  std::vector<RedisReply> replies;
  std::string_view unsent = commands;
  std::size_t since_last_reply = 0;
  while (replies.size() < count) {
    const auto patience = deadline.next_wait();
    if (!unsent.empty()) unsent.remove_prefix(send_some(unsent));
    const std::size_t received = receive_some();
    if (received == 0) os::wait_for_socket(socket_, !unsent.empty(), patience);
    deadline.note_received(received);
    since_last_reply += received;
    if (since_last_reply > limits::remote_object_bytes + buffer_.size()) refuse_oversized_reply();
    while (auto reply = next_reply()) {
      replies.push_back(std::move(*reply));
      deadline.note_reply();
      since_last_reply = 0;
    }
  }
  if (replies.size() > count || !unsent.empty()) {
    throw Disconnected("it sent a reply that nothing had asked for");
  }
  return replies;
}

std::size_t RedisConnection::send_some(std::string_view bytes) {
  const os::NoFork guard;
  std::size_t count = 0;
  const CURLcode result = curl().send(transfer_.handle(), bytes.data(), bytes.size(), &count);
  if (result == CURLE_AGAIN) return 0;
  if (result != CURLE_OK) report_closed();
  return count;
}

std::size_t RedisConnection::receive_some() {
  const os::NoFork guard;
  std::size_t count = 0;
  const CURLcode result =
      curl().receive(transfer_.handle(), buffer_.data(), buffer_.size(), &count);
  if (result == CURLE_AGAIN) return 0;
  if (result != CURLE_OK || count == 0) report_closed();
  may_lack_certificate_ = false;
  if (hiredis().feed(reader_.get(), buffer_.data(), count) != 0) throw std::bad_alloc();
  return count;
}

void RedisConnection::report_closed() const {
  throw Disconnected(concat("it closed the connection",
                            may_lack_certificate_
                                ? "; Redis demands a client certificate that it trusts, in "
                                  "KJIT_REMOTE_CERT_FILE, unless it has `tls-auth-clients no`"
                                : ""));
}

std::optional<RedisReply> RedisConnection::next_reply() {
  void* raw = nullptr;
  if (hiredis().next_reply(reader_.get(), &raw) != 0) throw CacheError("it doesn't speak Redis");
  if (raw == nullptr) return std::nullopt;
  const std::unique_ptr<void, void (*)(void*)> owner(raw, hiredis().free_reply);
  return hiredis().is_before_1 ? convert(*static_cast<const vendor::RedisReply0*>(raw))
                               : convert(*static_cast<const vendor::RedisReply1*>(raw));
}

}  // namespace kjit::remote
