#include "remote/catalog.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.h"
#include "base/limits.h"
#include "cache/compression.h"
#include "remote/isolation.h"
#include "remote/stores/partial_replies.h"

namespace kjit::remote {
namespace {

using cache::Entry;

/// Every hit downloads its whole entry set.
constexpr std::size_t entries_per_entry_set = 4;

/// An entry set's body: its entries' records, then their small blobs.
using PackedEntrySet = std::pair<std::vector<std::string>, std::vector<std::string>>;

EntrySet decode_entry_set(std::string_view body) {
  auto [records, blobs] = decode<PackedEntrySet>(body);
  EntrySet entry_set;
  for (const std::string& record : records) entry_set.entries.push_back(cache::from_record(record));
  for (std::string& blob : blobs) {
    const Digest digest = hash(blob);
    if (std::ranges::none_of(entry_set.entries, [&](const Entry& entry) {
          return std::ranges::count(entry.binary_blobs(), digest) > 0;
        })) {
      throw Malformed("its code fails its checksum");
    }
    entry_set.blobs[digest] = std::make_shared<const std::string>(std::move(blob));
  }
  return entry_set;
}

/// Puts `item` first, in the place of any that is the same, and drops the oldest past `most`.
template <class T>
void put_first(std::vector<T>& items, T item, std::size_t most, const auto& identify) {
  std::erase_if(items, [&](const T& old) { return identify(old) == identify(item); });
  items.insert(items.begin(), std::move(item));
  items.resize(std::min(items.size(), most));
}

}  // namespace

Catalog::Catalog(Client& client, ObjectSigner signer, bool with_source, Report on_refusal,
                 Report on_failure)
    : client_(client),
      signer_(std::move(signer)),
      with_source_(with_source),
      on_refusal_(std::move(on_refusal)),
      on_failure_(std::move(on_failure)) {}

Store::Replies Catalog::get(std::span<const std::string> names) try {
  return client_.get(names);
} catch (Incomplete& partial) {
  if (!on_failure_) throw;
  for (const std::size_t i : partial.failed) on_failure_(names[i], partial.what());
  return std::move(partial.replies);
}

template <class Decode>
auto Catalog::unpack(const std::string& name, const std::optional<std::string>& bytes,
                     Decode decode) const -> decltype(decode("")) {
  try {
    if (bytes) return decode(signer_.verify(name, *bytes));
  } catch (const Malformed& error) {
    on_refusal_(name, error.what());
  }
  return {};
}

Catalog::Contents Catalog::read(std::vector<std::string> entry_sets, std::span<const Key> keys,
                                bool skips_unreadable) {
  const std::size_t entry_set_count = entry_sets.size();
  std::vector<std::string> names = std::move(entry_sets);
  for (const Key& key : keys) names.push_back(object_name(Kind::index, key));
  const Store::Replies replies = skips_unreadable ? get_what_works(client_, names) : get(names);
  Contents contents;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i < entry_set_count) {
      contents.entry_sets.push_back(unpack(names[i], replies[i], decode_entry_set));
    } else {
      contents.indexes.push_back(unpack(names[i], replies[i], decode<Index>));
    }
  }
  return contents;
}

Catalog::Sequence Catalog::read_sequences(std::span<const Key> firsts) {
  std::vector<std::string> names;
  for (const Key& key : firsts) names.push_back(sequence_name(key));
  const Store::Replies replies = get(names);
  Sequence all;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Sequence one =
        unpack(names[i], replies[i], [](std::string_view body) { return decode<Sequence>(body); });
    all.insert(all.end(), one.begin(), one.end());
  }
  return all;
}

void Catalog::write_sequences(std::span<const Sequence> sequences) {
  std::vector<Object> objects;
  for (const Sequence& one : sequences)
    objects.push_back(signer_.sign(sequence_name({one.at(0).first}), encode(one)));
  client_.put(objects);
}

Blobs Catalog::read_blobs(std::span<const Digest> digests) {
  std::vector<std::string> names;
  for (const Digest digest : digests) names.push_back(object_name(Kind::blob, digest));
  const Store::Replies replies = get(names);
  Blobs blobs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Bytes blob = unpack(names[i], replies[i], [&](std::string_view frame) {
      Bytes bytes = std::make_shared<const std::string>(cache::decompress(frame));
      if (hash(*bytes) != digests[i]) throw Malformed("it fails its checksum");
      return bytes;
    });
    if (blob) blobs[digests[i]] = std::move(blob);
  }
  return blobs;
}

Object Catalog::pack(std::string name, const EntrySet& entry_set) const {
  PackedEntrySet packed;
  std::set<Digest> seen;
  for (const Entry& entry : entry_set.entries) {
    packed.first.push_back(cache::to_record(entry));
    for (const Digest digest : entry.binary_blobs()) {
      const auto blob = entry_set.blobs.find(digest);
      if (blob != entry_set.blobs.end() && !is_large(*blob->second) && seen.insert(digest).second) {
        packed.second.push_back(*blob->second);
      }
    }
  }
  return signer_.sign(std::move(name), encode(packed));
}

std::vector<Object> Catalog::pack_large_blobs(std::span<const Entry> entries,
                                              const Blobs& blobs) const {
  std::vector<Object> objects;
  std::set<Digest> seen;
  for (const Entry& entry : entries) {
    for (const Digest digest : entry.binary_blobs()) {
      const auto blob = blobs.find(digest);
      if (blob == blobs.end() || !is_large(*blob->second) || !seen.insert(digest).second) continue;
      objects.push_back(
          signer_.sign(object_name(Kind::blob, digest), cache::compress(*blob->second)));
    }
  }
  return objects;
}

// Two nodes that add to one entry set at once may lose one's entry, which costs a compile.
// Toolchains have their own entry sets, so they lose at most each other's line in an index.
std::size_t Catalog::add(std::span<const Entry> entries, const Blobs& blobs) {
  // First, so that no entry set ever refers to what is not there yet.
  const std::set<std::string> left_out = put_what_works(client_, pack_large_blobs(entries, blobs));

  std::vector<std::string> names;
  std::vector<Key> keys;
  for (const Entry& entry : entries) {
    names.push_back(entry_set_name(entry.key, entry.toolchain));
    keys.push_back(entry.key);
  }
  Contents old = read(names, keys, true);  // What can't be read is replaced.
  std::map<std::string, EntrySet> entry_sets;
  std::map<Key, Index> indexes;
  std::map<std::string, std::size_t> added;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Entry entry = entries[i];
    const auto is_left_out = [&](Digest digest) {
      return left_out.contains(object_name(Kind::blob, digest));
    };
    if (std::ranges::any_of(entry.binary_blobs(), is_left_out)) continue;
    if (!with_source_) entry.log.clear();
    // Even an index that lists the toolchain is written, since a key on its way out may have signed
    // it.
    Index& index = indexes.try_emplace(entry.key, std::move(old.indexes[i])).first->second;
    put_first(index, entry.toolchain, limits::entries_per_key, std::identity{});
    EntrySet& entry_set =
        entry_sets.try_emplace(names[i], std::move(old.entry_sets[i])).first->second;
    for (const Digest digest : entry.binary_blobs()) {
      if (const auto blob = blobs.find(digest); blob != blobs.end()) entry_set.blobs.insert(*blob);
    }
    put_first(entry_set.entries, std::move(entry), entries_per_entry_set, std::mem_fn(&Entry::id));
    ++added[names[i]];
  }

  std::vector<Object> objects;
  objects.reserve(indexes.size() + entry_sets.size());
  for (const auto& [key, index] : indexes) {
    objects.push_back(signer_.sign(object_name(Kind::index, key), encode(index)));
  }
  for (const auto& [name, entry_set] : entry_sets) objects.push_back(pack(name, entry_set));
  for (const std::string& name : put_what_works(client_, std::move(objects))) added.erase(name);
  std::size_t count = 0;
  for (const auto& [name, in_set] : added) count += in_set;
  return count;
}

}  // namespace kjit::remote
