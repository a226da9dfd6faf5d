#include "remote/stores/redis_router.h"

#include <algorithm>
#include <map>

#include "remote/stores/retry.h"

namespace kjit::remote {
namespace {

/// So many keys are all but certain to span the masters of a cluster, and so to reveal it.
constexpr std::size_t keys_to_reveal_cluster = 32;
/// More in a row mean that the servers don't agree yet.
constexpr int most_quick_redirections = 3;

}  // namespace

std::vector<RedisReply> RedisRouter::run(std::span<const RedisCommand> commands,
                                         Deadline& deadline) {
  using enum RedisTopology::Kind;
  RedisTopology& topology = servers_.topology();
  if (servers_.uses_sentinel() && topology.kind() == unknown) servers_.find_masters("", deadline);

  std::vector<RedisReply> replies(commands.size());
  std::vector<Pending> pending;
  pending.reserve(commands.size());
  for (std::size_t i = 0; i < commands.size(); ++i) pending.push_back({&commands[i], &replies[i]});
  // Otherwise every node of a job would send all that it has to the one server in the URL.
  if (topology.kind() == unknown && pending.size() > 4 * keys_to_reveal_cluster) {
    const auto rest = pending.begin() + keys_to_reveal_cluster;
    finish({pending.begin(), rest}, deadline);
    pending.erase(pending.begin(), rest);
    topology.set_kind(single);
  }
  finish(std::move(pending), deadline);
  return replies;
}

std::vector<unsigned> RedisRouter::masters(Deadline& deadline) {
  std::vector<RedisCommand> probes;
  for (std::size_t i = 0; i < keys_to_reveal_cluster; ++i) {
    const std::string key = concat("kjit:", i);
    probes.push_back({key, {"GET", key}});
  }
  run(probes, deadline);
  if (servers_.topology().kind() == RedisTopology::Kind::cluster &&
      !servers_.find_masters("", deadline)) {
    throw CacheError("listing a cluster needs the right to CLUSTER SLOTS");
  }
  return servers_.topology().first_slots();
}

void RedisRouter::finish(std::vector<Pending> pending, Deadline& deadline) {
  Retry retry;
  for (int attempts = 1; !pending.empty(); ++attempts) {
    const std::size_t count = pending.size();
    Rest rest = attempt(std::move(pending), deadline, attempts == 1);
    pending = std::move(rest.pending);
    if (pending.empty()) return;
    if ((rest.must_pause || attempts > most_quick_redirections) &&
        !retry.pause(deadline, pending.size() < count)) {
      break;
    }
    try {
      if (rest.is_map_stale) servers_.find_masters(rest.suspect, deadline);
    } catch (const TimedOut&) {
      // They may be back before the deadline.
    }
  }
  for (const Pending& one : pending) one.reply->is_lost = true;
}

RedisRouter::Rest RedisRouter::attempt(std::vector<Pending> pending, Deadline& deadline,
                                       bool is_first) {
  std::map<std::string, std::vector<Pending>> shares;
  for (Pending& one : pending) {
    const std::string address =
        one.asked_of.empty() ? servers_.topology().master_of(one.command->slot) : one.asked_of;
    shares[address].push_back(std::move(one));
  }

  Rest rest;
  const bool can_fail_over = servers_.can_fail_over();
  // Runs a step for each server, and sets aside the shares of those that fail.
  const auto for_each_server = [&](const auto& step) {
    for (auto& [address, share] : shares) {
      if (share.empty()) continue;
      // Only a first attempt earns time, or a large write could be repeated for ever.
      Deadline part =
          can_fail_over ? RedisServers::patience(deadline) : deadline.part(deadline.timeout());
      try {
        step(address, share, is_first && !can_fail_over ? deadline : part);
      } catch (const CacheError& error) {
        servers_.disconnect(address);
        if (!can_fail_over || dynamic_cast<const LoginRefused*>(&error) != nullptr) throw;
        for (Pending& one : std::exchange(share, {})) {
          *one.reply = {.is_error = true, .fault = concat(address, ": ", error.what())};
          rest.pending.push_back({one.command, one.reply});
        }
        rest.is_map_stale = rest.must_pause = true;
        rest.suspect = address;
      }
    }
  };

  for_each_server([&](const std::string& address, std::vector<Pending>& share, Deadline& limit) {
    RedisConnection& redis = servers_.connect(address, limit);
    for (const Pending& one : share) {
      if (!one.asked_of.empty()) redis.queue({"ASKING"});
      redis.queue_formatted(one.command->bytes);
    }
    redis.start_sending();
  });
  for_each_server([&](const std::string& address, std::vector<Pending>& share, Deadline& limit) {
    std::vector<RedisReply> replies = servers_.connect(address, limit).flush(limit);
    const std::size_t most_left = rest.pending.size() + share.size();
    auto reply = replies.begin();
    for (const Pending& one : share) {
      if (!one.asked_of.empty()) ++reply;
      *one.reply = std::move(*reply++);
      if (one.reply->is_error) sort_out({one.command, one.reply}, address, rest);
    }
    if (&limit != &deadline && rest.pending.size() < most_left) deadline.restart();
  });
  return rest;
}

/// Adds a command to the rest, if its error says that another attempt may succeed.
void RedisRouter::sort_out(Pending one, const std::string& address, Rest& rest) {
  const std::string code = one.reply->code();
  const auto is = [&](auto... codes) { return ((code == codes) || ...); };
  if (is("MOVED", "ASK")) {
    const std::string_view text = *one.reply->text;
    const std::string_view place = text.substr(text.rfind(' ') + 1);
    const std::size_t colon = place.rfind(':');
    const auto target = redis_address(place.substr(0, colon), place.substr(colon + 1), address);
    if (!target) return;
    if (is("ASK")) {
      one.asked_of = *target;
    } else {
      servers_.topology().move_slot(one.command->slot, *target);
      rest.is_map_stale = true;
    }
  } else if (is("TRYAGAIN", "CLUSTERDOWN", "MASTERDOWN", "LOADING", "BUSY") ||
             (is("READONLY") && servers_.can_fail_over())) {
    rest.must_pause = true;
    rest.is_map_stale |= servers_.can_fail_over();
    rest.suspect = address;
  } else {
    return;
  }
  rest.pending.push_back(std::move(one));
}

}  // namespace kjit::remote
