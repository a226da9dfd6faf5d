// Finds the local cache's folder, and checks that it is safe to use.
#pragma once

#include <kjit/config.h>
#include <kjit/key.h>

#include <string>

namespace kjit::cache {

struct Location {
  std::string dir;
  /// Set if `dir` is not the folder that was asked for, and says why.
  std::string notice;
};

/// The folder that the settings name. Nothing is created. Empty if there is no home folder.
std::string configured_dir(const Config& config);

/// Creates the cache's folder, and checks that it is safe to use. Throws CacheError.
Location prepare_location(const std::string& dir, bool trust_shared);

/// Where, in a cache's folder, a key's source is kept for debuggers.
inline std::string sources_folder(const Key& key) { return "sources/" + key.str(); }

}  // namespace kjit::cache
