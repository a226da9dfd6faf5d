// The remote format: how entries are packed into a store's objects.
#pragma once

#include <kjit/config.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "remote/client.h"
#include "remote/names.h"
#include "remote/object_signer.h"

namespace kjit::remote {

/// Entries, and as many of their blobs as are at hand.
struct EntrySet {
  std::vector<cache::Entry> entries{};  ///< The newest first.
  Blobs blobs;
};

/// Entries as objects in a store. It looks at no more of an entry than its key, its toolchain and
/// its blobs, so those of every kind travel alike. Their source never does: a node that can use an
/// entry has that already.
///
/// Safe to share between threads. Each call takes a few round trips however much it is given, and
/// throws as Client's do. An object that fails a check is reported, and then counts as absent.
class Catalog {
 public:
  using Report = std::function<void(const std::string& name, const char* why)>;

  /// With `on_failure`, an object that the store fails to send while it sends others is reported,
  /// and counts as absent. That suits a reader, but not one who purges what is absent.
  Catalog(Client& client, ObjectSigner signer, bool with_source, Report on_refusal,
          Report on_failure = {});

  /// A key's index lists the toolchains that have an entry set for it, the latest first.
  using Index = std::vector<Digest>;
  struct Contents {
    std::vector<EntrySet> entry_sets;
    std::vector<Index> indexes;
  };
  /// One of each for each name and key, empty where there is none. With `skips_unreadable`, so is
  /// one that a sound store fails to send.
  Contents read(std::vector<std::string> entry_sets, std::span<const Key> keys = {},
                bool skips_unreadable = false);
  /// Those that the store has.
  Blobs read_blobs(std::span<const Digest> digests);

  /// The keys and toolchains of entries, in the order that a program used them.
  using Sequence = std::vector<std::pair<Digest, Digest>>;
  /// All that the store has from these keys on, joined.
  Sequence read_sequences(std::span<const Key> firsts);
  void write_sequences(std::span<const Sequence> sequences);

  /// Whether the settings let it leave this machine.
  bool may_add(const cache::Entry& entry) const {
    return with_source_ || entry.metadata.format != Format::source;
  }
  /// Adds entries to their entry sets, and returns how many the store took. A large blob that
  /// `blobs` lacks is taken to be in the store.
  std::size_t add(std::span<const cache::Entry> entries, const Blobs& blobs);
  Object pack(std::string name, const EntrySet& entry_set) const;

  /// Whether a blob is an object of its own, and not a part of each entry set that uses it.
  static bool is_large(std::string_view blob) { return blob.size() > 32 << 10; }

 private:
  Store::Replies get(std::span<const std::string> names);
  template <class Decode>
  auto unpack(const std::string& name, const std::optional<std::string>& bytes, Decode decode) const
      -> decltype(decode(""));
  std::vector<Object> pack_large_blobs(std::span<const cache::Entry> entries,
                                       const Blobs& blobs) const;

  Client& client_;
  ObjectSigner signer_;
  bool with_source_;
  Report on_refusal_;
  Report on_failure_;
};

}  // namespace kjit::remote
