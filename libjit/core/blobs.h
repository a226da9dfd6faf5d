// Immutable bytes that many owners share: code, sources and headers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/hash.h"

namespace kjit {

using Bytes = std::shared_ptr<const std::string>;

inline Bytes make_bytes(std::string bytes) {
  return std::make_shared<const std::string>(std::move(bytes));
}

/// Contents by their hashes.
using Blobs = std::map<Digest, Bytes>;

inline Digest add_blob(Blobs& blobs, Bytes bytes) {
  const Digest digest = hash(*bytes);
  blobs.emplace(digest, std::move(bytes));
  return digest;
}

}  // namespace kjit
