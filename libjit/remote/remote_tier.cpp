#include "remote/remote_tier.h"

namespace kjit::remote {
namespace {

/// In time-outs. A lease outlasts a renewal that times out, and an upload is a few exchanges.
constexpr int lease_term = 5;
constexpr int wait_at_exit = 5;

std::chrono::milliseconds times(int count, std::chrono::milliseconds timeout) {
  return count * std::min<std::chrono::milliseconds>(timeout, std::chrono::hours(1));
}

void append(Shelf& to, Shelf more) {
  std::ranges::move(more.entries, std::back_inserter(to.entries));
  to.blobs.merge(more.blobs);
}

}  // namespace

std::unique_ptr<RemoteTier> RemoteTier::open(const Config& config, const Log& log,
                                             cache::LocalTier& local) {
  std::optional<Place> place = place_of(config);
  return std::unique_ptr<RemoteTier>(place ? new RemoteTier(std::move(*place), config, log, local)
                                           : nullptr);
}

RemoteTier::RemoteTier(Place place, const Config& config, const Log& log, cache::LocalTier& local)
    : filler(local),
      uploads_(!config.remote.read_only),
      has_leases_(place.has_leases && uploads_),
      client_(std::move(place.connect), config.remote.timeout),
      health_(std::move(place.url), client_, log, local),
      catalog_(client_, config.remote, std::bind_front(&Health::note_refusal, &health_)),
      leases_(client_, health_, times(lease_term, config.remote.timeout)),
      uploader_(client_, catalog_, health_, leases_, local, log,
                std::min(config.wait_timeout, times(wait_at_exit, config.remote.timeout))) {}

std::vector<Shelf> RemoteTier::fetch(std::span<const Wish> wishes) {
  std::vector<Shelf> found(wishes.size());
  std::vector<std::string> names;
  std::vector<Shelf*> places;
  const auto ask_for = [&](std::size_t wish, Digest toolchain) {
    names.push_back(shelf_name(wishes[wish].key, toolchain));
    places.push_back(&found[wish]);
  };
  const auto read = [&](std::span<const Key> keys) {
    auto [shelves, indexes] = catalog_.read(std::exchange(names, {}), keys);
    for (std::size_t i = 0; i < shelves.size(); ++i) append(*places[i], std::move(shelves[i]));
    places.clear();
    return indexes;
  };

  health_.read([&] {
    std::vector<Key> keys;
    for (std::size_t i = 0; i < wishes.size(); ++i) {
      if (wishes[i].toolchain) ask_for(i, *wishes[i].toolchain);
      if (wishes[i].takes_any_toolchain) keys.push_back(wishes[i].key);
    }
    const std::vector<Catalog::Index> indexes = read(keys);
    auto index = indexes.begin();
    for (std::size_t i = 0; i < wishes.size(); ++i) {
      if (!wishes[i].takes_any_toolchain) continue;
      for (const Digest toolchain : *index++) {
        if (toolchain != wishes[i].toolchain) ask_for(i, toolchain);
      }
    }
    read({});
  });
  return found;
}

void RemoteTier::fetch_blobs(std::span<Shelf> shelves) {
  const auto for_each_missing = [&](const auto& visit) {
    for (Shelf& shelf : shelves) {
      for (const cache::Entry& entry : shelf.entries) {
        for (const Digest digest : entry.binary_blobs()) {
          if (!shelf.blobs.contains(digest)) visit(shelf, digest);
        }
      }
    }
  };
  cache::Blobs blobs;
  std::vector<Digest> absent;
  for_each_missing([&](Shelf&, Digest digest) {
    if (blobs.contains(digest)) return;
    blobs[digest] = filler.blob(digest);
    if (!blobs[digest]) absent.push_back(digest);
  });
  if (!absent.empty()) {
    health_.read([&] {
      for (auto& [digest, bytes] : catalog_.read_blobs(absent)) blobs[digest] = std::move(bytes);
    });
  }
  for_each_missing([&](Shelf& shelf, Digest digest) {
    if (const Bytes& bytes = blobs.at(digest)) shelf.blobs[digest] = bytes;
  });
}

void RemoteTier::upload(std::span<const cache::Entry> entries, const cache::Blobs& blobs) {
  if (!uploads_) return;
  Shelf parcel;
  for (const cache::Entry& entry : entries) {
    if (!catalog_.may_add(entry)) continue;
    parcel.entries.push_back(entry);
    for (const Digest digest : entry.binary_blobs()) parcel.blobs[digest] = blobs.at(digest);
  }
  uploader_.add(std::move(parcel));
}

std::vector<Turn> RemoteTier::take_turns(std::span<const Wish> wishes) {
  if (!has_leases_ || wishes.empty()) return std::vector<Turn>(wishes.size());
  std::vector<std::string> names;
  for (const Wish& wish : wishes) names.push_back(shelf_name(wish.key, wish.toolchain.value()));
  std::vector<Turn> turns;
  for (LeaseKeeper::Bid& bid : leases_.take(names)) {
    Turn& turn = turns.emplace_back(Turn{.rival = std::move(bid.rival)});
    if (!bid.won) continue;
    turn.lease = {nullptr, [this, won = *bid.won](void*) { uploader_.release_afterwards(won); }};
  }
  return turns;
}

}  // namespace kjit::remote
