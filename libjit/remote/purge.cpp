#include <set>

#include "base/limits.h"
#include "cache/store.h"
#include "remote/remote_cache_data.h"

namespace kjit {

using namespace remote;

namespace {

/// Takes entries off entry sets, and then removes the indexes and blobs that no entry needs.
/// Objects of other formats are left alone.
class Purge {
 public:
  Purge(Client& client, Catalog& catalog, const EntryFilter& filter, bool dry_run)
      : client_(client),
        catalog_(catalog),
        filter_(filter),
        prefix_(cache::key_starting(filter.key_prefix, '0').str(), 0, filter.key_prefix.size()),
        dry_run_(dry_run) {}

  void visit(const Page& page) {
    std::vector<std::string> entry_sets;
    for (const auto& [name, bytes] : page.items) {
      const auto kind = kind_of(name);
      if (kind == Kind::blob || kind == Kind::index || kind == Kind::trial || is_sequence(name) ||
          is_lease(name))
        others_.insert(name);
      if (kind != Kind::entry_set) continue;
      if (bytes > limits::remote_object_bytes) {
        judge(name, {});
      } else {
        entry_sets.push_back(name);
      }
    }
    visit_entry_sets(entry_sets);
  }

  /// For a store that can't list. Large blobs stay, since entry sets that are not seen may need
  /// them.
  void visit(const std::vector<Key>& keys) {
    const std::vector<Catalog::Index> indexes = catalog_.read({}, keys).indexes;
    std::vector<std::string> entry_sets;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      for (const Digest toolchain : indexes[i])
        entry_sets.push_back(entry_set_name(keys[i], toolchain));
      if (!indexes[i].empty()) others_.insert(object_name(Kind::index, keys[i]));
    }
    is_listing_ = false;
    visit_entry_sets(entry_sets);
  }

  CacheUsage finish() {
    for (const std::string& name : others_) {
      const bool may_be_needed = keeps_unreadable_ && kind_of(name) == Kind::blob;
      if (!needed_.contains(name) && !may_be_needed) doomed_.push_back(name);
      if (doomed_.size() >= 1000) apply();
    }
    apply();
    return removed_;
  }

 private:
  void visit_entry_sets(const std::vector<std::string>& names) {
    std::vector<EntrySet> entry_sets = catalog_.read(names).entry_sets;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_listing_ || !entry_sets[i].entries.empty()) judge(names[i], std::move(entry_sets[i]));
    }
    apply();
  }

  /// One with no entries could not be read: it is damaged, or signed with another key.
  void judge(const std::string& name, EntrySet entry_set) {
    const bool has_prefix = name.starts_with(prefix_);
    if (entry_set.entries.empty()) {
      if (has_prefix && filter_.target.empty() && filter_.entry.empty() && !filter_.older_than) {
        doomed_.push_back(name);
        ++removed_.entries;
      } else {
        needed_.insert(index_of(name));
        keeps_unreadable_ = true;
      }
      return;
    }
    const std::size_t count = std::erase_if(entry_set.entries, [&](const cache::Entry& entry) {
      if (!has_prefix || !matches(entry)) return false;
      if (counted_code_.insert(entry.code).second) removed_.bytes += entry.code_size;
      return true;
    });
    removed_.entries += count;
    if (entry_set.entries.empty()) return doomed_.push_back(name);
    if (count > 0) rewritten_.push_back(catalog_.pack(name, entry_set));
    needed_.insert(index_of(name));
    for (const cache::Entry& entry : entry_set.entries) {
      for (const Digest digest : entry.binary_blobs()) {
        if (!entry_set.blobs.contains(digest)) needed_.insert(object_name(Kind::blob, digest));
      }
    }
  }

  bool matches(const cache::Entry& entry) const {
    return (filter_.target.empty() || entry.target == filter_.target) &&
           (filter_.entry.empty() || entry.recipe.label() == filter_.entry) &&
           (!filter_.older_than || now_ - entry.created >= filter_.older_than->count() * 1000);
  }

  void apply() {
    if (!dry_run_) {
      client_.put(rewritten_);
      client_.remove(doomed_);
    }
    rewritten_.clear();
    doomed_.clear();
  }

  Client& client_;
  Catalog& catalog_;
  const EntryFilter& filter_;
  const std::string prefix_;
  const bool dry_run_;
  const std::int64_t now_ = cache::now_in_microseconds();
  bool is_listing_ = true;
  bool keeps_unreadable_ = false;
  std::set<std::string> others_;
  std::set<std::string> needed_;
  std::vector<Object> rewritten_;
  std::vector<std::string> doomed_;
  CacheUsage removed_;
  std::set<Digest> counted_code_;
};

}  // namespace

CacheUsage RemoteCache::purge(const EntryFilter& filter, bool dry_run) {
  if (!dry_run) data_->prepare_to_write();
  Purge purge(data_->client, data_->catalog, filter, dry_run);
  const auto visit = [&](const auto& part) { data_->attempt([&] { purge.visit(part); }); };
  if (!data_->attempt([&] { return data_->client.list([&](const Page& p) { purge.visit(p); }); })) {
    std::vector<Key> keys;
    if (filter.key_prefix.size() == 32) {
      keys.push_back(cache::key_starting(filter.key_prefix, '0'));
    } else {
      Cache(data_->config).list({.key_prefix = filter.key_prefix}, [&](const EntrySummary& entry) {
        if (!keys.empty() && keys.back() == entry.key) return;
        if (keys.size() == 1000) visit(std::exchange(keys, {}));
        keys.push_back(entry.key);
      });
    }
    visit(keys);
  }
  return data_->attempt([&] { return purge.finish(); });
}

}  // namespace kjit
