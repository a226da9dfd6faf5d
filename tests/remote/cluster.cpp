#include "remote/cluster.h"

#include <map>

#include "cache/database.h"

namespace test {

Server& Cluster::shared(const std::string& kind) {
  static std::map<std::string, Server> servers;
  return servers.try_emplace(kind, kind).first->second;
}

Binary Cluster::on_new_node(const Template& source, const Specialization& specialization,
                            const Target& target) {
  next_node();
  Binary binary = compile(source, specialization, target);
  stats = Cache(config).stats();
  return binary;
}

Outcome Cluster::kcache(std::vector<std::string> arguments,
                        std::vector<std::string> variables) const {
  const RemoteConfig& remote = config.remote;
  variables.insert(variables.begin(),
                   {"KJIT_REMOTE=" + remote.url, "KJIT_REMOTE_KEY=" + remote.key,
                    "KJIT_REMOTE_CA_FILE=" + remote.ca_file,
                    concat("KJIT_REMOTE_TIMEOUT=", remote.timeout.count(), "ms")});
  return Sandbox::kcache(std::move(arguments), std::move(variables));
}

std::string Cluster::entry_set_of(const Binary& binary) const {
  Digest toolchain;
  cache::Database(config, nullptr).read(10s, [&](cache::Store& store) {
    toolchain = store.find(binary.key()).entries.at(0).entry.toolchain;
  });
  return remote::entry_set_name(binary.key(), toolchain);
}

}  // namespace test
