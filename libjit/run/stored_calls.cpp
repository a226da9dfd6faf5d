#include <algorithm>
#include <set>

#include "cache/cache_data.h"
#include "core/access.h"
#include "producers/verbatim/rebuild.h"
#include "run/interface/run.h"

namespace kjit::run {

using verbatim::Rebuild;
using verbatim::Uncacheable;
using Status = StoredCalls::Rebuilt::Status;

struct StoredCalls::Data {
  struct Item {
    EntrySummary entry;
    std::optional<Target> target;
  };

  void read(const cache::Database::Work& work) {
    const std::lock_guard lock(mutex);
    Access::data(cache)->read(work);
  }

  /// Nothing unless the entry is another program's call. Throws Uncacheable.
  std::optional<Rebuild> load(const Item& item) {
    std::optional<cache::Entry> entry;
    read([&](cache::Store& store) { entry = store.entry(item.entry.key, item.entry.id); });
    if (!entry || entry->recipe.kind != ActionKind::verbatim) return std::nullopt;
    const auto read_blob = [this](Digest digest) {
      Bytes bytes;
      read([&](cache::Store& store) { bytes = store.blob(digest); });
      return bytes;
    };
    return Rebuild(std::move(*entry), read_blob, item.target);
  }

  Rebuilt rebuild(const Item& item, producers::Services& services, verbatim::Tools& tools) {
    std::string name = item.entry.key.str();
    try {
      const std::optional<Rebuild> call = load(item);
      if (!call) throw Error("the cache changed while it was being replayed");
      name = call->name();
      return {call->run(services, tools) ? Status::compiled : Status::cached, name};
    } catch (const Uncacheable& objection) {
      return {Status::skipped, name, objection.what()};
    } catch (const CompileForbidden& error) {
      return {Status::forbidden, name, error.what()};
    } catch (const Error& error) {
      return {Status::failed, name, error.what()};
    }
  }

  Cache cache;
  std::mutex mutex{};
  std::vector<Item> items{};
  std::map<std::string, std::size_t> skipped{};
};

StoredCalls::StoredCalls(const std::string& path, const std::vector<Target>& targets)
    : data_(new Data{Cache::open(path)}) {
  std::vector<std::optional<Target>> wanted(targets.begin(), targets.end());
  if (wanted.empty()) wanted.emplace_back();
  std::set<Digest> seen;
  data_->cache.list({}, [&](const EntrySummary& entry) {
    if (!verbatim::tool_named(entry.file)) return;
    for (const std::optional<Target>& target : wanted) {
      try {
        const std::optional<Rebuild> call = data_->load({entry, target});
        if (call && seen.insert(call->fingerprint()).second)
          data_->items.push_back({entry, target});
      } catch (const Uncacheable& objection) {
        ++data_->skipped[objection.what()];
      }
    }
  });
}

StoredCalls::~StoredCalls() = default;

std::size_t StoredCalls::size() const { return data_->items.size(); }

const std::map<std::string, std::size_t>& StoredCalls::skipped() const { return data_->skipped; }

void StoredCalls::rebuild(const Config& config, const std::vector<std::size_t>& indices,
                          const std::function<bool(const Rebuilt&)>& on_done) const {
  if (indices.empty()) return;
  producers::Services services(config);
  verbatim::Tools tools(services.compilers);
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  const auto work = [&] {
    for (std::size_t i = next++; i < indices.size(); i = next++) {
      const Rebuilt rebuilt = data_->rebuild(data_->items.at(indices[i]), services, tools);
      const std::lock_guard lock(reporting);
      if (!on_done(rebuilt)) next = indices.size();
    }
  };
  std::vector<std::jthread> threads(
      std::min<std::size_t>(services.cache.compile_slots(), indices.size()));
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

}  // namespace kjit::run
