// All the SQL that reads and writes entries.
#pragma once

#include <kjit/cache.h>

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "cache/live_code.h"
#include "cache/sqlite.h"
#include "cache/tier.h"

namespace kjit::cache {

/// The tables that a local cache and a bundle share. Writes need the caller's transaction.
class Store {
 public:
  /// The numbers are SQLite's `application_id`: "kjtc" and "kjtb".
  enum class Kind { cache = 0x6b6a7463, bundle = 0x6b6a7462 };

  explicit Store(Connection& database) : db_(database) {}

  void create_tables(Kind kind);
  /// Throws Damaged unless the file is of this kind, and CacheError if it is newer than kjit.
  void check_kind(Kind kind);

  /// Code that is in `live` is taken from there.
  Candidates find(const Key& key, LiveCode* live = nullptr);
  /// Nothing if it is missing or damaged.
  std::optional<Entry> entry(const Key& key, std::int64_t id);
  Bytes blob(Digest digest);
  bool has_blob(Digest digest);
  std::vector<Entry> similar(const Recipe& recipe, std::string_view target);

  /// Adds or replaces an entry. Insert its blobs after it: a blob that nothing uses is removed.
  void insert(const Entry& entry, std::int64_t last_used);
  void insert_blob(Digest digest, std::string_view bytes, bool compress = false);
  void remove(const Key& key, std::int64_t id);
  /// Removes it, and gives it back with the size of the code that went with it.
  EntrySummary take(EntrySummary summary);
  void remove_all();
  void touch(std::int64_t id, std::int64_t when);

  /// Up to `limit` matching entries, in the order of their keys, that come after `after`.
  std::vector<EntrySummary> list(const EntryFilter& filter, const EntrySummary* after, int limit);
  /// The least recently used first.
  std::vector<EntrySummary> oldest(int limit);
  struct Users {
    std::uint64_t count;
    std::int64_t first;
  };
  /// The entries that need a blob.
  Users users_of(Digest blob);
  std::uint64_t stored_size(Digest blob);
  /// The sizes of all blobs that several entries need. Nothing if one of them is compressed.
  std::optional<std::set<std::uint64_t>> shared_sizes();
  CacheUsage usage();
  /// The entries, and their code's size.
  CacheUsage code_usage();
  /// The size of the pages that hold something, and of the debug sources.
  std::uint64_t used_bytes();

  /// The space that debug sources take outside the database: in all, and for one key.
  std::uint64_t source_bytes();
  std::uint64_t source_bytes(const Key& key);
  void set_source_bytes(const Key& key, std::uint64_t bytes);
  std::vector<Key> keys_with_sources();

  /// The values of a MetadataStore. The oldest are dropped.
  std::optional<std::string> metadata(Digest key);
  void set_metadata(Digest key, std::string_view value, std::int64_t most_kept);

  Stats counters();
  void add_counters(const Stats& more);
  void zero_counters();

  Connection& connection() const { return db_; }

 private:
  std::uint64_t counter(std::string_view name);
  void add_to_counter(std::string_view name, std::int64_t amount);

  Connection& db_;
};

/// Divides blobs among the entries that use them, such as a batch's one binary.
class Shares {
 public:
  /// An entry's part of `size`. The parts of all that use the blob add up to it.
  std::uint64_t of(Store& store, Digest blob, std::uint64_t size, std::int64_t entry);
  /// An entry's part of its code, whose whole size the summary has.
  std::uint64_t of_code(Store& store, const EntrySummary& summary);
  /// Sets each summary's size to that part.
  void divide_code(Store& store, std::span<EntrySummary> entries);

 private:
  std::map<Digest, Store::Users> crowded_;  ///< Those that would be slow to count each time.
  std::size_t entries_seen_ = 0;
  /// Code of any other size is its entry's alone, which saves reading the record.
  std::optional<std::set<std::uint64_t>> shared_sizes_;
};

/// The key whose digits start with `prefix` and go on with `filler`. Throws InvalidArgument.
Key key_starting(const std::string& prefix, char filler);

/// The key of the metadata that says that an entry of this key was evicted.
Digest eviction_of(const Key& key);

}  // namespace kjit::cache
