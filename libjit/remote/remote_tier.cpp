#include "remote/remote_tier.h"

#include "base/finally.h"
#include "remote/interface/fleet.h"

namespace kjit::remote {
namespace {

/// In time-outs. A lease outlasts a renewal that times out, and an upload is a few exchanges.
constexpr int lease_term = 5;
constexpr int wait_at_exit = 5;

std::chrono::milliseconds times(int count, std::chrono::milliseconds timeout) {
  return count * std::min<std::chrono::milliseconds>(timeout, std::chrono::hours(1));
}

Config in_effect(Config config) {
  config.remote.read_only = is_read_only(config);
  return config;
}

void append(EntrySet& to, EntrySet more) {
  std::ranges::move(more.entries, std::back_inserter(to.entries));
  to.blobs.merge(more.blobs);
}

}  // namespace

std::unique_ptr<RemoteTier> RemoteTier::open(const Config& config, const Log& log,
                                             os::Executor& executor, cache::LocalCache& local) {
  std::optional<Endpoint> endpoint = endpoint_of(config);
  return std::unique_ptr<RemoteTier>(
      endpoint ? new RemoteTier(std::move(*endpoint), config, log, executor, local) : nullptr);
}

RemoteTier::RemoteTier(Endpoint endpoint, const Config& config, const Log& log,
                       os::Executor& executor, cache::LocalCache& local)
    : config_(in_effect(config)),
      fetch_locks_(config, local.database),
      write_back(local),
      has_leases_(endpoint.has_leases && !config_.remote.read_only),
      client_(std::move(endpoint.connect), config.remote.timeout),
      breaker_(std::move(endpoint.url), client_, log, local.statistics),
      catalog_(client_, ObjectSigner(config), config.remote.with_source,
               std::bind_front(&CircuitBreaker::note_refusal, &breaker_),
               std::bind_front(&CircuitBreaker::note_failure, &breaker_)),
      leases_(client_, breaker_, times(lease_term, config.remote.timeout)),
      prefetcher_(config_, catalog_, breaker_, executor,
                  std::bind_front(&RemoteTier::fetch_blobs, this)),
      uploader_(client_, catalog_, breaker_, leases_, executor, local.statistics, log,
                std::min(config.wait_timeout, times(wait_at_exit, config.remote.timeout))) {}

std::shared_ptr<void> RemoteTier::lock_for_fetching(std::span<const Key> keys) {
  if (!is_up() || config_.recompile || config_.memory_only) return nullptr;
  return finally([this, locks = fetch_locks_.acquire(keys)]() mutable {
    write_back.release_afterwards(std::move(locks), fetch_locks_.has_company());
  });
}

// What one process reads ahead stays in its memory, so each of a node's ranks would fetch it.
void RemoteTier::note_use(const Key& key, Digest toolchain, Origin origin) {
  const bool is_shared = origin == Origin::remote && fetch_locks_.has_company();
  prefetcher_.note_use({key, toolchain}, is_shared ? Origin::disk : origin);
}

std::vector<EntrySet> RemoteTier::fetch(std::span<const FetchRequest> requests) {
  std::vector<EntrySet> found(requests.size());
  if (requests.size() == 1 && requests[0].toolchain && !requests[0].takes_any_toolchain) {
    if (auto early = prefetcher_.take({requests[0].key, *requests[0].toolchain})) {
      found[0] = std::move(*early);
      return found;
    }
  }
  std::vector<std::string> names;
  std::vector<EntrySet*> destinations;
  const auto ask_for = [&](std::size_t request, Digest toolchain) {
    names.push_back(entry_set_name(requests[request].key, toolchain));
    destinations.push_back(&found[request]);
  };
  const auto read = [&](std::span<const Key> keys) {
    auto [entry_sets, indexes] = catalog_.read(std::exchange(names, {}), keys);
    for (std::size_t i = 0; i < entry_sets.size(); ++i)
      append(*destinations[i], std::move(entry_sets[i]));
    destinations.clear();
    return indexes;
  };

  breaker_.read([&] {
    std::vector<Key> keys;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (requests[i].toolchain) ask_for(i, *requests[i].toolchain);
      if (requests[i].takes_any_toolchain) keys.push_back(requests[i].key);
    }
    const std::vector<Catalog::Index> indexes = read(keys);
    auto index = indexes.begin();
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (!requests[i].takes_any_toolchain) continue;
      for (const Digest toolchain : *index++) {
        if (toolchain != requests[i].toolchain) ask_for(i, toolchain);
      }
    }
    read({});
  });
  return found;
}

void RemoteTier::fetch_blobs(std::span<EntrySet> entry_sets) {
  const auto for_each_missing = [&](const auto& visit) {
    for (EntrySet& entry_set : entry_sets) {
      for (const cache::Entry& entry : entry_set.entries) {
        for (const Digest digest : entry.binary_blobs()) {
          if (!entry_set.blobs.contains(digest)) visit(entry_set, digest);
        }
      }
    }
  };
  Blobs blobs;
  std::vector<Digest> absent;
  for_each_missing([&](EntrySet&, Digest digest) {
    if (blobs.contains(digest)) return;
    blobs[digest] = write_back.blob(digest);
    if (!blobs[digest]) absent.push_back(digest);
  });
  if (!absent.empty()) {
    breaker_.read([&] {
      for (auto& [digest, bytes] : catalog_.read_blobs(absent)) blobs[digest] = std::move(bytes);
    });
  }
  for_each_missing([&](EntrySet& entry_set, Digest digest) {
    if (const Bytes& bytes = blobs.at(digest)) entry_set.blobs[digest] = bytes;
  });
}

void RemoteTier::upload(std::span<const cache::Entry> entries, const Blobs& blobs) {
  if (config_.remote.read_only) return;
  EntrySet batch;
  for (const cache::Entry& entry : entries) {
    if (!catalog_.may_add(entry)) continue;
    batch.entries.push_back(entry);
    for (const Digest digest : entry.binary_blobs()) batch.blobs[digest] = blobs.at(digest);
  }
  uploader_.add(std::move(batch));
}

std::vector<ClusterLease> RemoteTier::take_leases(std::span<const FetchRequest> requests) {
  if (!has_leases_ || requests.empty()) return std::vector<ClusterLease>(requests.size());
  std::vector<std::string> names;
  for (const FetchRequest& request : requests) {
    names.push_back(entry_set_name(request.key, request.toolchain.value()));
  }
  std::vector<ClusterLease> leases;
  for (auto& [won, other_holder] : leases_.take(names)) {
    ClusterLease& lease =
        leases.emplace_back(ClusterLease{.other_holder = std::move(other_holder)});
    if (!won) continue;
    lease.held = {nullptr, [this, ours = *won](void*) { uploader_.release_afterwards(ours); }};
  }
  return leases;
}

}  // namespace kjit::remote
