#include <array>
#include <functional>
#include <set>

#include "base/hash.h"
#include "cache/cache_data.h"
#include "remote/remote_cache_data.h"

namespace kjit {

using namespace remote;

namespace {

/// Uploads a local cache, a page at a time.
class Push {
 public:
  /// What `ours` can't read is sent again.
  Push(Catalog& catalog, Catalog& ours, std::function<Bytes(Digest)> read_blob)
      : catalog_(catalog), ours_(ours), read_blob_(std::move(read_blob)) {}

  void send(std::vector<cache::Entry> entries) {
    constexpr std::size_t most_bytes_at_once = 32 << 20;
    std::erase_if(entries, [&](const cache::Entry& entry) { return !catalog_.may_add(entry); });
    std::ranges::sort(entries, {}, &cache::Entry::created);  // An entry set keeps the last to come.
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (const auto& entry : entries) names.push_back(entry_set_name(entry.key, entry.toolchain));
    const std::vector<EntrySet> entry_sets = ours_.read(std::move(names), {}, true).entry_sets;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!is_whole_in(entry_sets[i], entries[i])) pack(std::move(entries[i]));
      if (packed_bytes_ > most_bytes_at_once) flush();
    }
    flush();
  }

  CacheUsage sent;
  std::size_t left_out = 0;

 private:
  /// A store that evicts may have kept an entry set, and lost a blob that it refers to.
  bool is_whole_in(const EntrySet& entry_set, const cache::Entry& entry) {
    const auto stored = std::ranges::find(entry_set.entries, entry.id(), &cache::Entry::id);
    if (stored == entry_set.entries.end()) return false;
    if (is_replaceable(entry.recipe.kind) && entry.created > stored->created) return false;
    return std::ranges::all_of(stored->binary_blobs(), [&](Digest digest) {
      if (entry_set.blobs.contains(digest) || in_store_.contains(digest)) return true;
      return !ours_.read_blobs({&digest, 1}).empty() && in_store_.insert(digest).second;
    });
  }

  void pack(cache::Entry entry) {
    for (const Digest digest : entry.binary_blobs()) {
      if (in_store_.contains(digest) || pending_.blobs.contains(digest)) continue;
      const Bytes bytes = read_blob_(digest);
      if (!bytes) return;  // Evicted meanwhile, or damaged.
      pending_.blobs[digest] = bytes;
      packed_bytes_ += bytes->size();
    }
    pending_.entries.push_back(std::move(entry));
  }

  void flush() {
    const EntrySet batch = std::exchange(pending_, {});
    packed_bytes_ = 0;
    const std::size_t added = catalog_.add(batch.entries, batch.blobs);
    sent.entries += added;
    left_out += batch.entries.size() - added;
    for (const cache::Entry& entry : batch.entries) {
      if (counted_code_.insert(entry.code).second) sent.bytes += entry.code_size;
    }
    if (added < batch.entries.size()) return;
    for (const auto& [digest, bytes] : batch.blobs) {
      if (Catalog::is_large(*bytes)) in_store_.insert(digest);
    }
  }

  Catalog& catalog_;
  Catalog& ours_;
  std::function<Bytes(Digest)> read_blob_;
  std::set<Digest> in_store_;
  std::set<Digest> counted_code_;
  EntrySet pending_;
  std::size_t packed_bytes_ = 0;
};

/// Reading a few entries shows whether the other nodes have this key, which a trial can't.
void read_sample(Store& store, Catalog& catalog, std::chrono::milliseconds timeout) try {
  constexpr std::size_t most_entry_sets = 4;
  constexpr int most_pages = 256;
  std::vector<std::string> names;
  std::string cursor;
  for (int i = 0; i < most_pages && names.empty(); ++i) {
    Deadline deadline(timeout);
    const Page page = store.list(cursor, deadline).value_or(Page{});
    for (const auto& [name, bytes] : page.items) {
      if (kind_of(name) == Kind::entry_set && names.size() < most_entry_sets) names.push_back(name);
    }
    if (cursor = page.next; cursor.empty()) break;
  }
  catalog.read(std::move(names));
} catch (const CacheError&) {
  // An engine needs no right to list.
}

}  // namespace

std::optional<RemoteCache> RemoteCache::open(const Config& config) {
  std::optional<Endpoint> endpoint = endpoint_of(config);
  if (!endpoint) return std::nullopt;
  return RemoteCache(std::make_unique<Data>(std::move(*endpoint), config));
}

RemoteCache::RemoteCache(std::unique_ptr<Data> data) : data_(std::move(data)) {}
RemoteCache::RemoteCache(RemoteCache&&) noexcept = default;
RemoteCache& RemoteCache::operator=(RemoteCache&&) noexcept = default;
RemoteCache::~RemoteCache() = default;

const std::string& RemoteCache::url() const { return data_->url; }

void RemoteCache::check() {
  data_->attempt([&] {
    Client& client = data_->client;
    const std::array names{object_name(Kind::trial, random_digest())};
    const std::array trial{ObjectSigner(data_->config).sign(names[0], "")};
    client.get(names);
    read_sample(*endpoint_of(data_->config)->connect(), data_->catalog,
                data_->config.remote.timeout);
    if (is_read_only(data_->config)) return;

    data_->prepare_to_write();
    client.put(trial);
    if (client.get(names)[0] != trial[0].bytes) throw CacheError("it loses what is written to it");
    const std::array lease{Lease{names[0], names[0]}};
    client.take(lease, data_->config.remote.timeout);
    client.renew(lease, {});
    try {
      client.remove(names);
    } catch (const Declined&) {
      // Only purging needs that right.
    }
  });
}

std::optional<CacheUsage> RemoteCache::usage() {
  CacheUsage usage;
  const auto add_up = [&](const Page& page) {
    for (const auto& [name, bytes] : page.items) {
      if (kind_of(name) == Kind::entry_set) ++usage.entries;
      if (kind_of(name)) usage.bytes += bytes;
    }
  };
  return data_->attempt([&]() -> std::optional<CacheUsage> {
    if (data_->client.list(add_up)) return usage;
    // One that can't list must still not pass for sound when it is dead.
    data_->client.get(std::array{object_name(Kind::trial, {})});
    return std::nullopt;
  });
}

CacheUsage RemoteCache::push(const Cache& from, const EntryFilter& filter) {
  data_->prepare_to_write();
  // Entries that another key signed are signed again, so that the other can be retired.
  const Config& config = data_->config;
  const ObjectSigner signer = config.signing_key.empty()
                                  ? ObjectSigner(config)
                                  : ObjectSigner(Config{.signing_key = config.signing_key});
  Catalog ours(data_->client, signer, true, [](const std::string&, const char*) {});
  Push push(data_->catalog, ours, [&](Digest digest) {
    Bytes bytes;
    from.data_->read([&](cache::Store& store) { bytes = store.blob(digest); });
    return bytes;
  });
  from.data_->for_each_page(filter, [&](const std::vector<EntrySummary>& page) {
    std::vector<cache::Entry> entries;
    from.data_->read([&](cache::Store& store) {
      for (const EntrySummary& summary : page) {
        if (auto entry = store.entry(summary.key, summary.id)) entries.push_back(std::move(*entry));
      }
    });
    data_->attempt([&] { push.send(std::move(entries)); });
  });
  if (push.left_out > 0) {
    throw CacheError(
        concat("pushed ", push.sent.entries, " to ", data_->url, ", but not ", push.left_out,
               " that it refuses, or that are past 64 MiB or the server's limit on size"));
  }
  return push.sent;
}

}  // namespace kjit
