#include "remote/prefetcher.h"

#include <algorithm>

#include "remote/names.h"

namespace kjit::remote {
namespace {

/// A stored sequence starts at every `stride`th entry, so a program finds one wherever it joins.
constexpr std::size_t stride = 32;
constexpr std::size_t longest_sequence = 256;
constexpr std::size_t most_recorded = 2048;
/// Fewer entries than these are not worth an exchange with the store.
constexpr std::size_t fewest_to_look = 3;
constexpr std::size_t fewest_to_save = 16;
constexpr std::size_t most_looked_up = 256;
constexpr std::uint64_t most_code_bytes = 64 << 20;

}  // namespace

Prefetcher::Prefetcher(const Config& config, Catalog& catalog, CircuitBreaker& breaker,
                       os::Executor& executor, FetchBlobs fetch_blobs)
    : is_on_(config.read_ahead && config.compile != CompilePolicy::forbid),
      may_write_(!config.remote.read_only),
      catalog_(catalog),
      breaker_(breaker),
      executor_(executor),
      fetch_blobs_(std::move(fetch_blobs)),
      saver_(std::chrono::seconds(5), [this] { return save(), false; }),
      at_exit_([this] { save(); }) {}

void Prefetcher::note_use(Item item, Origin origin) try {
  const std::lock_guard lock(mutex_);
  if (!is_on_ || used_.size() == most_recorded) return;
  used_.push_back(item);
  if (!seen_.insert(item).second || (origin != Origin::remote && origin != Origin::compiled))
    return;
  if (++unforeseen_ >= fewest_to_save) saver_.wake();
  if (origin != Origin::remote || ++single_fetches_ > most_looked_up) return;
  to_look_up_.push_back({item.first});
  if (single_fetches_ >= fewest_to_look && !is_working_) {
    task_ = executor_.run([this] { work(); });
    is_working_ = true;
  }
} catch (const std::system_error&) {
  // Out of threads: each entry is fetched when it is asked for.
}

void Prefetcher::work() {
  std::unique_lock lock(mutex_);
  while (!to_look_up_.empty()) {
    const std::vector<Key> keys = std::exchange(to_look_up_, {});
    lock.unlock();
    Catalog::Sequence items;
    breaker_.read([&] { items = catalog_.read_sequences(keys); });
    lock.lock();
    std::erase_if(items, [&](Item item) { return !seen_.insert(item).second; });
    items.resize(std::min({items.size(), longest_sequence,
                           most_recorded - std::min(most_recorded, fetched_.size())}));
    if (items.empty()) continue;
    for (const Item& item : items) fetched_[item];
    to_look_up_.clear();
    lock.unlock();
    fetch(items);
    lock.lock();
  }
  is_working_ = false;
}

void Prefetcher::fetch(const Catalog::Sequence& items) {
  std::vector<std::string> names;
  for (const auto& [key, toolchain] : items) names.push_back(entry_set_name({key}, toolchain));
  std::vector<EntrySet> sets(items.size());
  breaker_.read([&] { sets = catalog_.read(std::move(names)).entry_sets; });
  std::uint64_t bytes = 0;
  fetch_blobs_({sets.begin(), std::ranges::find_if(sets, [&](const EntrySet& set) {
                  for (const cache::Entry& entry : set.entries) bytes += entry.code_size;
                  return bytes > most_code_bytes;
                })});

  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < items.size(); ++i) fetched_[items[i]] = std::move(sets[i]);
  arrived_.notify_all();
}

std::optional<EntrySet> Prefetcher::take(Item item) {
  std::unique_lock lock(mutex_);
  // The store's own time-out bounds this.
  arrived_.wait(lock, [&] { return !fetched_.contains(item) || fetched_.at(item); });
  auto node = fetched_.extract(item);
  return node && !node.mapped()->entries.empty() ? std::move(node.mapped()) : std::nullopt;
}

void Prefetcher::save() {
  std::vector<Catalog::Sequence> sequences;
  {
    const std::lock_guard lock(mutex_);
    if (!may_write_ || unforeseen_ < fewest_to_save) return;
    unforeseen_ = 0;
    for (std::size_t i = 0; i < used_.size(); i += stride) {
      const auto part = std::span(used_).subspan(i, std::min(longest_sequence, used_.size() - i));
      sequences.emplace_back(part.begin(), part.end());
    }
  }
  breaker_.write_for_caller([&] { catalog_.write_sequences(sequences); });
}

}  // namespace kjit::remote
