#include "cache/location.h"

#include "base/hash.h"
#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folders.h"
#include "os/home.h"

namespace kjit::cache {
namespace {

/// SQLite's log needs memory that all its users share, which machines don't.
Location node_local_stand_in(const std::string& dir, const std::string& file_system) {
  const std::string parent = os::user_dir_in({"/var/tmp", "/tmp", "/dev/shm"});
  if (parent.empty()) {
    throw CacheError(concat("it is on ", file_system, "; set KJIT_CACHE_DIR to a local disk"));
  }
  std::string local = concat(parent, "/cache-", hash(os::real_path(dir)).str().substr(0, 12));
  os::make_dirs(local);
  std::string notice = concat(dir, " is on ", file_system, ", where a database is not safe, so ",
                              "this node's is in ", local, "; KJIT_CACHE_DIR chooses another");
  return {std::move(local), std::move(notice)};
}

}  // namespace

std::string configured_dir(const Config& config) {
  if (!config.cache_dir.empty()) return os::absolute(config.cache_dir);
  if (const std::string xdg = os::expand_home(os::variable("XDG_CACHE_HOME"));
      xdg.starts_with('/')) {
    return xdg + "/kjit";
  }
  const std::string home = os::home_dir();
  return home.empty() ? "" : os::absolute(home) + "/.cache/kjit";
}

Location prepare_location(const std::string& dir, bool trust_shared) try {
  if (dir.empty()) throw CacheError("this user has no home folder; set KJIT_CACHE_DIR");
  os::make_dirs(dir);
  if (const std::string name = os::network_file_system(dir); !name.empty()) {
    return node_local_stand_in(dir, name);
  }
  if (!trust_shared && os::others_can_write(dir)) {
    throw CacheError(
        "other users can write to it, and a cache is executable code; run `chmod go-w` "
        "on a folder of your own, or set KJIT_TRUST_SHARED_CACHE=1");
  }
  return {dir, ""};
} catch (const os::SystemError& error) {
  throw CacheError(concat(error.what(), "; set KJIT_CACHE_DIR to a folder that can be written"));
}

}  // namespace kjit::cache
