#include "cache/bundle.h"

#include <sys/stat.h>

#include "os/files.h"

namespace kjit::cache {

Connection open_bundle(const std::string& path) try {
  if (!os::stamp_of(path.c_str())) throw CacheError("there is no such file");
  Connection connection(os::absolute(path), Connection::Mode::immutable);
  Store(connection).check_kind(Store::Kind::bundle);
  return connection;
} catch (const CacheError& error) {
  const bool is_damaged = dynamic_cast<const Damaged*>(&error) != nullptr;
  throw CacheError(concat("can't use the bundle ", in_quotes(path), ": ",
                          is_damaged ? "it is damaged, or not from `kcache export`: " : "",
                          error.what()));
}

// Another owner or a group that can write is no fault here: bundles are made to be handed out.
bool is_exposed(const std::string& path) {
  const auto mode_of = [](const std::string& name) {
    struct stat status{};
    return ::stat(name.c_str(), &status) == 0 ? status.st_mode : 0;
  };
  return (mode_of(path) & S_IWOTH) != 0 ||
         (mode_of(os::parent_dir(path)) & (S_IWOTH | S_ISVTX)) == S_IWOTH;
}

std::string exposure_warning(const std::string& path) {
  return concat("anyone can write to the bundle ", in_quotes(path), " or to its folder, and a ",
                "bundle is executable code; run `chmod o-w` on both, or set ",
                "KJIT_TRUST_SHARED_CACHE=1");
}

BundleTier::BundleTier(const std::string& path, const Log& log, const Config& config)
    : path_(os::absolute(path)),
      log_(log),
      trust_shared_(config.trust_shared_cache),
      idle_during_fork_([this] { mutex_.lock(); }, [this] { mutex_.unlock(); }) {}

void BundleTier::read(const auto& work) {
  const std::lock_guard lock(mutex_);
  try {
    if (!connection_) {
      connection_.emplace(open_bundle(path_));
      if (!trust_shared_ && is_exposed(path_)) log_.warn(exposure_warning(path_));
    }
    Store store(*connection_);
    work(store);
  } catch (const CacheError& error) {
    warn_once(connection_ ? concat("the bundle ", in_quotes(path_), " is damaged: ", error.what())
                          : error.what());
  }
}

void BundleTier::warn_once(const std::string& message) {
  if (!std::exchange(warned_, true)) log_.warn(message);
}

Candidates BundleTier::find(const Key& key) {
  Candidates found;
  read([&](Store& store) {
    found = store.find(key, &live_code_);
    if (!found.damaged.empty()) throw Damaged("an entry fails its checksum");
  });
  return found;
}

Bytes BundleTier::blob(Digest digest) {
  Bytes bytes;
  read([&](Store& store) { bytes = store.blob(digest); });
  return bytes;
}

std::vector<Entry> BundleTier::similar(const Recipe& recipe, std::string_view target) {
  std::vector<Entry> entries;
  read([&](Store& store) { entries = store.similar(recipe, target); });
  return entries;
}

}  // namespace kjit::cache
