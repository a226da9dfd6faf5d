// Bundles, which are caches in one read-only file, and the tier that serves from one.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "cache/store.h"
#include "cache/tier.h"
#include "core/log.h"
#include "crypto/keyring.h"
#include "os/files.h"
#include "os/fork.h"

namespace kjit::cache {

/// The keys of which one must have signed a bundle. Nothing if the settings require no signature.
/// Throws InvalidArgument.
std::optional<crypto::Keyring> required_signers(const Config& config);

/// Opens a bundle for reading. It takes no lock and writes nothing, so any file system will do.
/// Throws CacheError, saying whether the file is missing, damaged, foreign, newer or not signed.
Connection open_bundle(const std::string& path, const std::optional<crypto::Keyring>& signers);

/// Whether every user can write to a bundle, or put another file in its place.
bool is_exposed(const std::string& path);
std::string exposure_warning(const std::string& path);

/// A bundle as an engine uses it. One that can't be read costs one warning.
class BundleTier final : public Tier {
 public:
  /// Throws InvalidArgument for bad settings.
  BundleTier(const std::string& path, const Log& log, const Config& config);

  Origin origin() const override { return Origin::bundle; }
  Candidates find(const Key& key) override;
  Bytes blob(Digest digest) override;
  std::vector<Entry> similar(const Recipe& recipe, std::string_view target) override;

 private:
  void read(const auto& work);
  bool open();
  void warn_once(const std::string& message);

  std::string path_;
  const Log& log_;
  std::optional<crypto::Keyring> signers_;
  bool warns_of_exposure_;
  std::optional<os::Stamp> checked_;  // A file that lacks a good signature is not read again.
  std::mutex mutex_;
  std::optional<Connection> connection_;
  LiveCode live_code_;
  bool warned_ = false;
  os::ForkHook idle_during_fork_;  // SQLite has locks of its own, which a child must find free.
};

}  // namespace kjit::cache
