// Turns the settings into a way to connect to the remote store.
#pragma once

#include <kjit/config.h>

#include <optional>
#include <string>

#include "remote/stores/stores.h"

namespace kjit::remote {

/// The store that the settings choose.
struct Endpoint {
  std::string url;  ///< Without its user and password.
  Connector connect;
  bool has_leases = true;
};

/// Nothing if there is no remote tier. It opens no library and contacts nothing. Throws
/// InvalidArgument.
std::optional<Endpoint> endpoint_of(const Config& config);

}  // namespace kjit::remote
