// The last tier, which the machines of a cluster share.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "remote/catalog.h"
#include "remote/circuit_breaker.h"
#include "remote/cluster_lease.h"
#include "remote/endpoint.h"
#include "remote/fetch_locks.h"
#include "remote/lease_keeper.h"
#include "remote/local_write_back.h"
#include "remote/prefetcher.h"
#include "remote/uploader.h"

namespace kjit::remote {

/// The entries of one key that a node wants.
struct FetchRequest {
  Key key;
  std::optional<Digest> toolchain{};
  bool takes_any_toolchain = false;
};

/// The shared tier as an engine uses it. Safe to share between threads. No call throws: a fault
/// costs one warning, and until it ends the store seems empty. Calls take many requests at once,
/// because each costs a round trip.
class RemoteTier {
  const Config config_;
  FetchLocks fetch_locks_;  // It outlives `write_back`, which holds some.

 public:
  /// Null if the settings name no store. Throws InvalidArgument.
  static std::unique_ptr<RemoteTier> open(const Config& config, const Log& log,
                                          os::Executor& executor, cache::LocalCache& local);
  ~RemoteTier() { prefetcher_.save(); }

  /// Waits while another process of this node fetches any of these keys, so look in the local cache
  /// again afterwards. Keep the result until the hits have gone to `write_back`.
  std::shared_ptr<void> lock_for_fetching(std::span<const Key> keys);

  /// The entries for each request, those of its own toolchain first, with their small blobs.
  std::vector<EntrySet> fetch(std::span<const FetchRequest> requests);
  /// Adds the blobs that serving the entries needs, from the local cache where it has them.
  void fetch_blobs(std::span<EntrySet> entry_sets);

  bool is_up() const { return breaker_.can_read(); }
  std::optional<std::string> refusal_of(const Key& key) const { return breaker_.refusal_of(key); }

  /// Starts to upload new entries.
  void upload(std::span<const cache::Entry> entries, const Blobs& blobs);

  /// Asks for the right to produce each, with its toolchain. It never waits for a holder.
  std::vector<ClusterLease> take_leases(std::span<const FetchRequest> requests);

  /// After each request that a program made by itself.
  void note_use(const Key& key, Digest toolchain, Origin origin);

  LocalWriteBack write_back;

 private:
  RemoteTier(Endpoint endpoint, const Config& config, const Log& log, os::Executor& executor,
             cache::LocalCache& local);

  const bool has_leases_;
  Client client_;
  CircuitBreaker breaker_;
  Catalog catalog_;
  LeaseKeeper leases_;
  Prefetcher prefetcher_;  // It ends after the uploader has cancelled the client.
  Uploader uploader_;
};

}  // namespace kjit::remote
