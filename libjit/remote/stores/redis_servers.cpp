#include "remote/stores/redis_servers.h"

#include <algorithm>

namespace kjit::remote {

RedisSettings::RedisSettings(const Url& url, TlsFiles files) {
  const bool is_sentinel = url.scheme.ends_with("+sentinel");
  if (url.scheme.starts_with("rediss")) tls = std::move(files);
  for (const Url::Server& server : url.servers()) {
    if (server.host.empty()) throw InvalidArgument("the URL has no host");
    const unsigned usual_port = is_sentinel ? 26379 : 6379;
    seeds.push_back(concat(server.host, ':', server.port != 0 ? server.port : usual_port));
  }
  // As in redis-cli, a lone word before the @ is a password.
  user = url.password.empty() ? "" : url.user;
  password = url.password.empty() ? url.user : url.password;

  std::string_view path = url.path;
  if (is_sentinel) {
    if (path.empty()) throw InvalidArgument("a Sentinel's URL ends with the master's name: /NAME");
    service = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(service.size() + 1);
  }
  if (path.empty()) return;
  database = path.substr(1);
  if (!to_number<unsigned>(database)) {
    throw InvalidArgument("the path of a Redis URL is a database's number, such as /0");
  }
}

bool RedisServers::can_fail_over() const {
  return uses_sentinel() || settings_.seeds.size() > 1 ||
         topology_->kind() == RedisTopology::Kind::cluster;
}

Deadline RedisServers::patience(const Deadline& deadline) {
  return deadline.part(
      std::min<std::chrono::milliseconds>(deadline.timeout() / 4, std::chrono::seconds(2)));
}

void RedisServers::queue_login(RedisConnection& redis) const {
  if (!settings_.user.empty()) {
    redis.queue({"AUTH", settings_.user, settings_.password});
  } else if (!settings_.password.empty()) {
    redis.queue({"AUTH", settings_.password});
  }
}

RedisConnection& RedisServers::connect(const std::string& address, Deadline& deadline) {
  if (const auto open = connections_.find(address); open != connections_.end())
    return *open->second;
  auto redis = std::make_unique<RedisConnection>(address, settings_.tls, deadline);
  queue_login(*redis);
  if (!settings_.database.empty()) redis->queue({"SELECT", settings_.database});
  for (const RedisReply& reply : redis->flush(deadline)) {
    if (reply.is_error) throw LoginRefused(reply.explain());
  }
  return *(connections_[address] = std::move(redis));
}

bool RedisServers::find_masters(const std::string& suspect, const Deadline& deadline) {
  std::vector<std::string> informants = topology_->informants();
  std::ranges::stable_partition(informants, [&](const std::string& one) { return one != suspect; });
  std::exception_ptr error;
  for (const std::string& address : informants) {
    try {
      Deadline share = patience(deadline);
      if (uses_sentinel()) {
        ask_sentinel(address, share);
        return true;
      }
      if (ask_node(address, share)) return true;
      // It is no cluster, or this user may not ask. Its redirections will then show the way.
      if (!suspect.empty()) topology_->set_master(address);
      return false;
    } catch (const CacheError&) {
      disconnect(address);
      if (!error) error = std::current_exception();
      if (deadline.left().count() <= 0) break;
    }
  }
  std::rethrow_exception(error);
}

// The connection is not kept, since all nodes would keep one to each of a few Sentinels.
void RedisServers::ask_sentinel(const std::string& address, Deadline& deadline) {
  RedisConnection sentinel(address, settings_.tls, deadline);
  queue_login(sentinel);  // One that has no password refuses this, and answers all the same.
  sentinel.queue({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", settings_.service});
  const RedisReply reply = std::move(sentinel.flush(deadline).back());
  if (reply.is_error) {
    throw CacheError(reply.code() == "ERR" ? "it is not a Sentinel"
                                           : "at a Sentinel, " + reply.explain());
  }
  const auto master = reply.elements.size() != 2
                          ? std::nullopt
                          : redis_address(reply.elements[0].text.value_or(""),
                                          reply.elements[1].text.value_or(""), address);
  if (!master) throw CacheError("the Sentinels know no master of that name");
  topology_->set_master(*master);
  topology_->set_kind(RedisTopology::Kind::single);
}

bool RedisServers::ask_node(const std::string& address, Deadline& deadline) {
  RedisConnection& redis = connect(address, deadline);
  redis.queue({"CLUSTER", "SLOTS"});
  return topology_->load(redis.flush(deadline).at(0), address);
}

}  // namespace kjit::remote
