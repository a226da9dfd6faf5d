#pragma once

#include "remote/catalog.h"
#include "remote/endpoint.h"
#include "remote/servers.h"
#include "support/sandbox.h"

namespace test {

/// Nodes that share nothing but a store.
class Cluster : public Sandbox {
 protected:
  /// One of each kind serves all the tests of a process.
  static Server& shared(const std::string& kind);

  /// Moves `config` to a node with an empty cache.
  void next_node() { config.cache_dir = path(concat("node", ++nodes_)); }
  /// One request on a new node. Sets `stats` to all that the node counted, its upload included.
  Binary on_new_node(const Template& source, const Specialization& specialization = {},
                     const Target& target = spirv64());
  /// With the variables that say what `config` does.
  Outcome kcache(std::vector<std::string> arguments, std::vector<std::string> variables = {}) const;

  /// For looking at the store, or tampering with it.
  remote::Client client() const {
    return {remote::endpoint_of(config).value().connect, config.remote.timeout};
  }
  /// The name of the object that holds the node's entry for this binary.
  std::string entry_set_of(const Binary& binary) const;

  /// The quickest to compile.
  const Template tiny{"kernel void tiny(global int* p) { *p = N; }", "tiny", {.name = "tiny.cl"}};
  static Specialization n(int value) { return Specialization().define("N", value); }

 private:
  unsigned nodes_ = 0;
};

/// For a suite that runs on several kinds of store.
class EachStore : public Cluster, public testing::WithParamInterface<const char*> {
 protected:
  EachStore() { config.remote = server.fresh(); }
  Server& server = shared(GetParam());
};

}  // namespace test
