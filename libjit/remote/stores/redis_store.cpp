#include <algorithm>

#include "remote/stores/partial_replies.h"
#include "remote/stores/redis_router.h"
#include "remote/stores/stores.h"

namespace kjit::remote {
namespace {

constexpr std::string_view prefix = "kjit:";
constexpr std::string_view lease_prefix = "kjit-lease:";

/// A term of 0 deletes the key.
constexpr std::string_view renew_script =
    "if redis.pcall('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

/// Gives a term to a lease that has none. The user may lack PTTL, and Redis 6 lacks NX.
constexpr std::string_view repair_script =
    "if type(redis.pcall('PEXPIRE', KEYS[1], ARGV[1], 'NX')) ~= 'number' and "
    "redis.pcall('PTTL', KEYS[1]) == -1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end";

bool has_wrong_type(const RedisReply& reply) { return reply.code() == "WRONGTYPE"; }

/// A key of the wrong type counts as absent, and the next SET replaces it.
template <class Failure>
void check_reply(const RedisReply& reply) {
  if (reply.is_lost) throw TimedOut(reply.explain());
  if (reply.is_error && !has_wrong_type(reply)) throw Failure(reply.explain());
}

class RedisStore final : public Store {
 public:
  explicit RedisStore(RedisServers servers) : router_(std::move(servers)) {}

  Replies get(std::span<const std::string> names, Deadline& deadline) override {
    std::vector<RedisReply> replies = router_.run(for_each_object("GET", names), deadline);
    PartialReplies objects(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      objects.fill(i, [&] {
        check_reply<CacheError>(replies[i]);
        return replies[i].is_error ? std::nullopt : std::move(replies[i].text);
      });
    }
    return objects.finish();
  }

  void put(std::span<const Object> objects, Deadline& deadline) override {
    Commands commands;
    for (const auto& [name, bytes] : objects) {
      const std::string key = concat(prefix, name);
      commands.push_back({key, {"SET", key, bytes}});
    }
    run<Declined>(commands, deadline);
  }

  void remove(std::span<const std::string> names, Deadline& deadline) override {
    run<Declined>(for_each_object("DEL", names), deadline);
  }

  /// A cursor is a slot of the master that is being scanned, a space, and that master's own cursor.
  std::optional<Page> list(const std::string& cursor, Deadline& deadline) override {
    if (cursor.empty() || masters_.empty()) masters_ = router_.masters(deadline);
    const auto words = split(cursor.empty() ? std::string_view("0 0") : cursor, ' ');
    const unsigned slot = to_number<unsigned>(words[0]).value_or(0);
    const Commands commands{
        {slot, {"SCAN", words.at(1), "MATCH", concat(prefix, '*'), "COUNT", "1000"}}};
    const std::vector<RedisReply> scan = run<CacheError>(commands, deadline)[0].elements;
    if (scan.size() != 2 || !scan[0].text) throw CacheError("its list is not Redis's");

    Page page;
    if (scan[0].text != "0") {
      page.next = concat(slot, ' ', *scan[0].text);
    } else if (const auto next = std::ranges::upper_bound(masters_, slot); next != masters_.end()) {
      page.next = concat(*next, " 0");
    }
    std::vector<std::string> names;
    for (const RedisReply& element : scan[1].elements) {
      const std::string key = element.text.value_or("");
      if (key.starts_with(prefix) && is_object_name(key.substr(prefix.size()))) {
        names.push_back(key.substr(prefix.size()));
      }
    }
    auto name = names.begin();
    for (const RedisReply& size : run<CacheError>(for_each_object("STRLEN", names), deadline)) {
      page.items.push_back({*name++, static_cast<std::uint64_t>(size.number)});
    }
    return page;
  }

  Replies take(std::span<const Lease> leases, std::chrono::milliseconds term,
               Deadline& deadline) override {
    const std::string length = concat(term.count());
    Commands commands;
    for (const auto& [name, holder] : leases) {
      const std::string key = concat(lease_prefix, name);
      commands.push_back({key, {"SET", key, holder, "NX", "PX", length}});
      commands.push_back({key, {"GET", key}});
    }
    const std::vector<RedisReply> replies = run<Declined>(commands, deadline);

    // A node that waits looks for a missing expiry a few times in a term, and not each time.
    const bool checks_expiry = os::Clock::now() > last_expiry_check_ + term / 4;
    Commands repairs;
    Replies holders;
    for (std::size_t i = 0; i < leases.size(); ++i) {
      const std::string key = concat(lease_prefix, leases[i].name);
      const RedisReply& found = replies[2 * i + 1];
      if (has_wrong_type(found)) {
        repairs.push_back({key, {"SET", key, leases[i].holder, "PX", length}});
        holders.emplace_back(leases[i].holder);
        continue;
      }
      holders.emplace_back(found.text.value_or("gone"));  // A rival may have let go in between.
      if (checks_expiry && holders.back() != leases[i].holder) {
        repairs.push_back({key, {"EVAL", repair_script, "1", key, length}});
        last_expiry_check_ = os::Clock::now();
      }
    }
    run<Declined>(repairs, deadline);
    return holders;
  }

  void renew(std::span<const Lease> leases, std::chrono::milliseconds term,
             Deadline& deadline) override {
    Commands commands;
    for (const auto& [name, holder] : leases) {
      const std::string key = concat(lease_prefix, name);
      commands.push_back({key, {"EVAL", renew_script, "1", key, holder, concat(term.count())}});
    }
    run<Declined>(commands, deadline);
  }

 private:
  using Commands = std::vector<RedisCommand>;

  static Commands for_each_object(std::string_view verb, std::span<const std::string> names) {
    Commands commands;
    for (const std::string& name : names) {
      const std::string key = concat(prefix, name);
      commands.push_back({key, {verb, key}});
    }
    return commands;
  }

  template <class Failure>
  std::vector<RedisReply> run(const Commands& commands, Deadline& deadline) {
    std::vector<RedisReply> replies = router_.run(commands, deadline);
    for (const RedisReply& reply : replies) check_reply<Failure>(reply);
    return replies;
  }

  RedisRouter router_;
  std::vector<unsigned> masters_;
  os::Clock::time_point last_expiry_check_ = os::Clock::time_point::min();
};

}  // namespace

Connector redis_store(const Url& url, const TlsFiles& tls) {
  const RedisSettings settings(url, tls);
  return [settings, topology = std::make_shared<RedisTopology>(settings.seeds)] {
    return std::make_unique<RedisStore>(RedisServers(settings, topology));
  };
}

}  // namespace kjit::remote
