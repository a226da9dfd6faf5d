#include "cache/activity.h"

#include <set>

#include "actions/miss_explainer.h"
#include "cache/cache_data.h"
#include "core/access.h"
#include "insight/code.h"

namespace kjit::insight {
namespace {

using cache::Activity;
using cache::Store;

std::optional<Account> account_of(Store& store, cache::Shares& shares,
                                  const EntrySummary& summary) {
  const auto entry = store.entry(summary.key, summary.id);
  if (!entry) return std::nullopt;
  Account account{.entry = summary,
                  .compiler = entry->compiler,
                  .bytes = to_record(*entry).size(),
                  .compile_time = std::chrono::microseconds(entry->compile_microseconds),
                  .hits = Activity(store.connection()).hits(summary.id)};
  std::set<Digest> blobs;
  for (const auto& digests : {entry->binary_blobs(), entry->source_blobs()}) {
    blobs.insert(digests.begin(), digests.end());
  }
  for (const Digest blob : blobs)
    account.bytes += shares.of(store, blob, store.stored_size(blob), summary.id);
  if (const Bytes stored = store.blob(entry->code)) {
    account.kernels = kernels_of(*entry, code_of(*entry, stored));
  }
  return account;
}

/// Compares what the miss went on to store with the entries that were there before it.
std::string explain_afterwards(Store& store, const cache::Miss& miss) {
  const cache::Candidates stored = store.find(miss.key);
  if (stored.entries.empty()) return "";
  const cache::Entry& made = stored.entries[0].entry;
  actions::Inputs inputs{made.recipe, made.target};
  if (Bytes source = store.blob(made.recipe.source)) add_blob(inputs.texts, std::move(source));
  actions::NearestEntry comparison(std::move(inputs));
  for (const cache::Entry& other : store.similar(made.recipe, made.target)) {
    if (other.created >= miss.time || other.recipe.label() != made.recipe.label()) continue;
    comparison.consider(other, [&](Digest digest) { return store.blob(digest); });
  }
  return join(comparison.nearest().value_or(std::vector<std::string>()), "; and ");
}

}  // namespace

void list_accounts(const Cache& cache, const EntryFilter& filter,
                   const std::function<void(const Account&)>& visit) {
  cache::Shares shares;
  cache.list(filter, [&](const EntrySummary& summary) {
    std::optional<Account> account;
    Access::data(cache)->read([&](Store& store) {
      store.connection().snapshot([&] { account = account_of(store, shares, summary); });
    });
    if (account) visit(*account);
  });
}

std::vector<Miss> latest_misses(const Cache& cache, unsigned limit) {
  std::vector<Miss> list;
  Access::data(cache)->read([&](Store& store) {
    for (const cache::Miss& miss : Activity(store.connection()).misses(limit)) {
      const bool is_unexplained = miss.detail.empty() && miss.cause == "new";
      list.push_back({cache::to_time(miss.time), miss.program, miss.name, miss.key, miss.cause,
                      is_unexplained ? explain_afterwards(store, miss) : miss.detail});
    }
  });
  return list;
}

void zero_counts(Cache& cache) {
  Access::data(cache)->write([](Store& store) {
    store.zero_counters();
    Activity(store.connection()).zero_hits();
  });
}

}  // namespace kjit::insight
