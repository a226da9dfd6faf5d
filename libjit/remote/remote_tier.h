#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "remote/catalog.h"
#include "remote/filler.h"
#include "remote/health.h"
#include "remote/lease_keeper.h"
#include "remote/place.h"
#include "remote/turn.h"
#include "remote/uploader.h"

namespace kjit::remote {

/// The shared tier as an engine uses it. Safe to share between threads. No call throws: a fault
/// costs one warning, and until it ends the store seems empty. Calls take many requests at once,
/// because each costs a round trip.
class RemoteTier {
 public:
  /// Null if the settings name no store. Throws InvalidArgument.
  static std::unique_ptr<RemoteTier> open(const Config& config, const Log& log,
                                          cache::LocalTier& local);

  struct Wish {
    Key key;
    std::optional<Digest> toolchain;
    bool takes_any_toolchain = false;
  };
  /// The entries for each wish, those of its own toolchain first, with their small blobs.
  std::vector<Shelf> fetch(std::span<const Wish> wishes);
  /// Adds the blobs that serving the entries needs, from the local cache where it has them.
  void fetch_blobs(std::span<Shelf> shelves);

  bool is_up() const { return health_.can_read(); }
  std::optional<std::string> refusal_of(const Key& key) const { return health_.refusal_of(key); }

  /// Starts to upload new entries.
  void upload(std::span<const cache::Entry> entries, const cache::Blobs& blobs);

  /// Asks for the right to compile each. Where the store has no leases, there is never a rival.
  std::vector<Turn> take_turns(std::span<const Wish> wishes);

  Filler filler;

 private:
  RemoteTier(Place place, const Config& config, const Log& log, cache::LocalTier& local);

  const bool uploads_;
  const bool has_leases_;
  Client client_;
  Health health_;
  Catalog catalog_;
  LeaseKeeper leases_;
  Uploader uploader_;
};

}  // namespace kjit::remote
