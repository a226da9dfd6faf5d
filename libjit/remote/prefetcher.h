// Fills a new node in bulk. A program that fetches entries one by one leaves their order in the
// store, and the next to start on that order gets the rest in one exchange.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "os/executor.h"
#include "remote/catalog.h"
#include "remote/circuit_breaker.h"

namespace kjit::remote {

/// Safe to share between threads. What it fetches is checked like any download, when it is asked
/// for.
class Prefetcher {
 public:
  using Item = Catalog::Sequence::value_type;
  using FetchBlobs = std::function<void(std::span<EntrySet>)>;
  Prefetcher(const Config& config, Catalog& catalog, CircuitBreaker& breaker,
             os::Executor& executor, FetchBlobs fetch_blobs);

  /// After each request that a program made by itself.
  void note_use(Item item, Origin origin);
  /// The entry set, once, if it has been fetched or is on its way.
  std::optional<EntrySet> take(Item item);
  /// Writes the order, if this node has learnt enough that the store didn't know.
  void save();

 private:
  void work();
  void fetch(const Catalog::Sequence& items);

  const bool is_on_;
  const bool may_write_;
  Catalog& catalog_;
  CircuitBreaker& breaker_;
  os::Executor& executor_;
  const FetchBlobs fetch_blobs_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  Catalog::Sequence used_;
  std::set<Item> seen_;  // Used, or in a sequence from the store.
  std::size_t unforeseen_ = 0;
  std::size_t single_fetches_ = 0;
  std::vector<Key> to_look_up_;
  std::map<Item, std::optional<EntrySet>> fetched_;  // Empty while on its way.
  bool is_working_ = false;
  os::Task task_;
  os::Ticker saver_;
  os::ExitHook at_exit_;
};

}  // namespace kjit::remote
