#include "cache/bundle.h"

#include <sys/stat.h>

#include "cache/bundle_signature.h"

namespace kjit::cache {

std::optional<crypto::Keyring> required_signers(const Config& config) {
  if (!config.require_signed_bundles) return std::nullopt;
  crypto::Keyring keys(config);
  if (keys.is_empty()) {
    throw InvalidArgument(
        "KJIT_REQUIRE_SIGNED_BUNDLES needs the signers' public keys in KJIT_TRUSTED_KEYS_FILE");
  }
  return keys;
}

Connection open_bundle(const std::string& path, const std::optional<crypto::Keyring>& signers) try {
  if (!os::stamp_of(path.c_str())) throw CacheError("there is no such file");
  Connection connection = signers ? Connection(read_signed_bundle(path, *signers))
                                  : Connection(os::absolute(path), Connection::Mode::immutable);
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
      signers_(required_signers(config)),
      warns_of_exposure_(!config.trust_shared_cache && !signers_),
      idle_during_fork_([this] { mutex_.lock(); }, [this] { mutex_.unlock(); }) {}

void BundleTier::read(const auto& work) {
  const std::lock_guard lock(mutex_);
  try {
    if (!connection_ && !open()) return;
    Store store(*connection_);
    work(store);
  } catch (const CacheError& error) {
    warn_once(connection_ ? concat("the bundle ", in_quotes(path_), " is damaged: ", error.what())
                          : error.what());
  }
}

bool BundleTier::open() {
  const auto stamp = os::stamp_of(path_.c_str());
  if (signers_ && stamp && std::exchange(checked_, stamp) == stamp) return false;
  connection_.emplace(open_bundle(path_, signers_));
  if (warns_of_exposure_ && is_exposed(path_)) log_.warn(exposure_warning(path_));
  return true;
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
