#pragma once

#include <kjit/cache.h>

#include "remote/catalog.h"
#include "remote/place.h"

namespace kjit {

struct RemoteCache::Data {
  Data(remote::Place place, Config settings)
      : config(std::move(settings)),
        url(std::move(place.url)),
        client(std::move(place.connect), config.remote.timeout),
        catalog(client, config.remote, [this](const std::string&, const char*) { ++refused; }) {}

  /// Gives errors the store's name.
  auto attempt(const auto& action) const {
    try {
      return action();
    } catch (const Error& error) {
      throw CacheError(concat("can't use the remote cache ", url, ": ", error.what()));
    }
  }

  void check_writable() const {
    if (config.remote.read_only) throw CacheError("KJIT_REMOTE_READ_ONLY forbids changing " + url);
  }

  const Config config;
  const std::string url;
  remote::Client client;
  std::uint64_t refused = 0;
  remote::Catalog catalog;
};

}  // namespace kjit
