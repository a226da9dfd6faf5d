// The inside of a RemoteCache, the handle that inspects and maintains a remote store.
#pragma once

#include <kjit/cache.h>

#include "core/log.h"
#include "remote/catalog.h"
#include "remote/endpoint.h"
#include "remote/interface/fleet.h"

namespace kjit {

struct RemoteCache::Data {
  Data(remote::Endpoint endpoint, Config settings)
      : config(std::move(settings)),
        url(std::move(endpoint.url)),
        client(std::move(endpoint.connect), config.remote.timeout),
        catalog(client, remote::ObjectSigner(config), config.remote.with_source,
                [this](const std::string& name, const char* why) {
                  if (std::exchange(has_refused, true)) return;
                  Log(config).warn("refused ", name.substr(0, 32), " from the remote cache ", url,
                                   ": ", why);
                }) {}

  /// Gives errors the store's name.
  auto attempt(const auto& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw CacheError(concat("can't use the remote cache ", url, ": ", error.what()));
    }
  }

  void prepare_to_write() const {
    if (config.remote.read_only) throw CacheError("KJIT_REMOTE_READ_ONLY forbids changing " + url);
    if (remote::is_read_only(config)) {
      throw CacheError(
          concat("changing ", url, " needs KJIT_SIGNING_KEY, and this node has only public keys"));
    }
    // A store in the cache's own folder takes uploads only while that folder is there.
    if (config.remote.url.empty()) [[maybe_unused]]
      const Cache creates_folder(config);
  }

  const Config config;
  const std::string url;
  remote::Client client;
  bool has_refused = false;
  remote::Catalog catalog;
};

}  // namespace kjit
