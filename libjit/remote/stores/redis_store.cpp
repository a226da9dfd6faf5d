#include "remote/stores/redis_connection.h"
#include "remote/stores/stores.h"

namespace kjit::remote {
namespace {

constexpr std::string_view prefix = "kjit:";
constexpr std::string_view lease_prefix = "kjit-lease:";

/// A term of 0 deletes the key.
constexpr std::string_view renew_script =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

/// Redis may quote a command in the rest of an error, so only its first word is shown.
std::string explain(const RedisReply& error) {
  const std::string& text = error.text.value();
  const std::string code = text.substr(0, std::min(text.find(' '), std::size_t{20}));
  const auto is = [&](auto... codes) { return ((code == codes) || ...); };
  return concat("Redis says ", in_quotes(code),
                is("NOAUTH")         ? ": give its password in the URL"
                : is("WRONGPASS")    ? ": the user or password is wrong"
                : is("NOPERM")       ? ": the user may not do this"
                : is("OOM")          ? ": it is full; set its maxmemory-policy to allkeys-lru"
                : is("READONLY")     ? ": it is a replica"
                : is("MOVED", "ASK") ? ": Redis Cluster is not supported"
                : contains(text, "clients")  ? ": it has too many clients"
                : contains(text, "DB index") ? ": it has no such database"
                : contains(text, "password") ? ": check the password"
                                             : "");
}

class RedisStore final : public Store {
 public:
  RedisStore(Url url, std::string ca_file) : url_(std::move(url)), ca_file_(std::move(ca_file)) {}

  Replies get(std::span<const std::string> names, Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    for (const std::string& name : names) redis.queue({"GET", concat(prefix, name)});
    Replies objects;
    for (RedisReply& reply : flush<CacheError>(deadline)) objects.push_back(std::move(reply.text));
    return objects;
  }

  void put(std::span<const Object> objects, Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    for (const auto& [name, bytes] : objects) redis.queue({"SET", concat(prefix, name), bytes});
    flush<Declined>(deadline);
  }

  void remove(std::span<const std::string> names, Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    for (const std::string& name : names) redis.queue({"DEL", concat(prefix, name)});
    flush<Declined>(deadline);
  }

  std::optional<Page> list(const std::string& cursor, Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    redis.queue(
        {"SCAN", cursor.empty() ? "0" : cursor, "MATCH", concat(prefix, '*'), "COUNT", "1000"});
    const std::vector<RedisReply> scan = flush<CacheError>(deadline)[0].elements;
    if (scan.size() != 2 || !scan[0].text) throw CacheError("its list is not Redis's");

    Page page{.next = scan[0].text == "0" ? "" : *scan[0].text};
    for (const RedisReply& element : scan[1].elements) {
      const std::string key = element.text.value_or("");
      if (!key.starts_with(prefix) || !is_object_name(key.substr(prefix.size()))) continue;
      page.items.push_back({key.substr(prefix.size())});
      redis.queue({"STRLEN", key});
    }
    auto item = page.items.begin();
    for (const RedisReply& size : flush<CacheError>(deadline)) {
      item++->bytes = static_cast<std::uint64_t>(size.number);
    }
    return page;
  }

  Replies take(std::span<const Lease> leases, std::chrono::milliseconds term,
               Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    for (const auto& [name, holder] : leases) {
      redis.queue({"SET", concat(lease_prefix, name), holder, "NX", "PX", concat(term.count())});
      redis.queue({"GET", concat(lease_prefix, name)});
    }
    const std::vector<RedisReply> replies = flush<Declined>(deadline);
    Replies holders;
    // A rival may have let go between the two commands.
    for (std::size_t i = 1; i < replies.size(); i += 2) {
      holders.emplace_back(replies[i].text.value_or("gone"));
    }
    return holders;
  }

  void renew(std::span<const Lease> leases, std::chrono::milliseconds term,
             Deadline& deadline) override {
    RedisConnection& redis = connection(deadline);
    for (const auto& [name, holder] : leases) {
      redis.queue(
          {"EVAL", renew_script, "1", concat(lease_prefix, name), holder, concat(term.count())});
    }
    flush<Declined>(deadline);
  }

 private:
  RedisConnection& connection(Deadline& deadline) {
    if (connection_) return *connection_;
    RedisConnection& redis = connection_.emplace(url_, ca_file_, deadline);
    // As in redis-cli, a lone word before the @ is a password.
    if (!url_.user.empty() && !url_.password.empty()) {
      redis.queue({"AUTH", url_.user, url_.password});
    } else if (const std::string password = url_.user + url_.password; !password.empty()) {
      redis.queue({"AUTH", password});
    }
    if (!url_.path.empty()) redis.queue({"SELECT", url_.path.substr(1)});
    flush<CacheError>(deadline);
    return redis;
  }

  template <class Failure>
  std::vector<RedisReply> flush(Deadline& deadline) {
    std::vector<RedisReply> replies = connection_->flush(deadline);
    for (const RedisReply& reply : replies) {
      if (reply.is_error) throw Failure(explain(reply));
    }
    return replies;
  }

  Url url_;
  std::string ca_file_;
  std::optional<RedisConnection> connection_;
};

}  // namespace

Connector redis_store(const Url& url, const std::string& ca_file) {
  if (url.host.empty()) throw InvalidArgument("the URL has no host");
  if (!url.path.empty() && !to_number<unsigned>(url.path.substr(1))) {
    throw InvalidArgument("the path of a Redis URL is a database's number, such as /0");
  }
  return [=] { return std::make_unique<RedisStore>(url, ca_file); };
}

}  // namespace kjit::remote
