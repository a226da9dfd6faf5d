#pragma once

#include <kjit/config.h>

#include <optional>
#include <string>

#include "remote/stores/stores.h"

namespace kjit::remote {

/// The store that the settings choose.
struct Place {
  std::string url;  ///< Without its user and password.
  Connector connect;
  bool has_leases = false;
};

/// Nothing if there is no remote tier. It opens no library and contacts nothing. Throws
/// InvalidArgument.
std::optional<Place> place_of(const Config& config);

}  // namespace kjit::remote
