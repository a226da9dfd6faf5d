#include "engine/lookup.h"
#include "remote/remote_tier.h"

namespace kjit::engine {
namespace {

using remote::RemoteTier;

/// What the remote tier had for one key.
class Download final : public cache::Tier {
 public:
  Download(remote::Shelf contents, remote::Filler& local)
      : shelf(std::move(contents)), local_(local) {}

  Origin origin() const override { return Origin::remote; }
  cache::Candidates find(const Key&) override {
    cache::Candidates found;
    for (const cache::Entry& entry : shelf.entries) found.entries.push_back({.entry = entry});
    return found;
  }
  Bytes blob(Digest digest) override {
    const auto found = shelf.blobs.find(digest);
    return found != shelf.blobs.end() ? found->second : local_.blob(digest);
  }
  std::vector<cache::Entry> similar(const cache::Recipe&) override { return {}; }

  remote::Shelf shelf;

 private:
  remote::Filler& local_;
};

RemoteTier::Wish wish_of(const Query& query, bool takes_any_toolchain) {
  return {query.key, query.toolchain ? std::optional(query.toolchain->identity) : std::nullopt,
          takes_any_toolchain};
}

}  // namespace

std::vector<Lookup::Result> Lookup::find_remote(std::span<const Query* const> queries) {
  std::vector<Result> results(queries.size());
  if (remote_ == nullptr || config_.recompile) return results;
  std::vector<RemoteTier::Wish> wishes;
  for (const Query* query : queries) {
    const bool is_lenient = takes_any_compiler(*query, Origin::remote);
    wishes.push_back(wish_of(*query, is_lenient));
    if (query->only_lenient_tiers && !is_lenient) wishes.back().toolchain.reset();
  }
  std::vector<remote::Shelf> shelves = remote_->fetch(wishes);

  // Only entries that may serve are worth their large blobs.
  for (std::size_t i = 0; i < queries.size(); ++i) {
    std::erase_if(shelves[i].entries, [&](const cache::Entry& entry) {
      const Counter cause = entry.key == queries[i]->key
                                ? objection(*queries[i], Origin::remote, entry)
                                : &Stats::misses_damaged;
      if (cause != nullptr) note_miss(results[i], cause);
      return cause != nullptr;
    });
  }
  remote_->fetch_blobs(shelves);

  for (std::size_t i = 0; i < queries.size(); ++i) {
    const auto download = std::make_shared<Download>(std::move(shelves[i]), remote_->filler);
    auto& [entries, blobs] = download->shelf;
    for (cache::Entry& entry : entries) {
      const auto is_here = [&all = blobs](Digest digest) { return all.contains(digest); };
      if (!std::ranges::all_of(entry.binary_blobs(), is_here)) {
        note_miss(results[i], &Stats::misses_evicted);
      } else if (!has_same_toolchain_headers(*queries[i], *download, entry)) {
        note_miss(results[i], &Stats::misses_header);
      } else {
        Bytes code = blobs.at(entry.code);
        results[i] = {.tier = download.get(),
                      .hit = {.entry = std::move(entry), .code = std::move(code)},
                      .download = download};
        break;
      }
    }
  }
  return results;
}

void Lookup::keep_locally(const Query& query, const Result& found) {
  const cache::Entry& entry = found.hit.entry;
  remote::Shelf hit{{entry}, {}};
  for (const Digest digest : entry.binary_blobs()) hit.blobs[digest] = found.tier->blob(digest);
  cache::add_texts(query.request, hit.blobs);
  for (const Dependency& header : entry.dependencies) {
    if (!header.content || remote_->filler.has_blob(*header.content)) continue;
    if (const Bytes text = Freshness::text_of(header, query.source().roots)) {
      hit.blobs[hash(*text)] = text;
    }
  }
  remote_->filler.add(std::move(hit));
}

/// Whatever compiler built them. Null if there is no remote tier.
std::shared_ptr<cache::Tier> Lookup::download_all_of(const Query& query) {
  if (remote_ == nullptr) return nullptr;
  return std::make_shared<Download>(remote_->fetch(std::array{wish_of(query, true)}).at(0),
                                    remote_->filler);
}

}  // namespace kjit::engine
