#include "cache/store.h"

#include <algorithm>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "cache/activity.h"
#include "cache/compression.h"
#include "core/counters.h"

namespace kjit::cache {
namespace {

// A hit reads only `records` and `blobs`. `entries` is what listing and eviction need, kept apart
// so that noting a use rewrites a short row. A blob's id is half its hash, and reading checks all.
constexpr const char* tables = R"(
  CREATE TABLE records(key BLOB, id INTEGER, record BLOB NOT NULL,
                       PRIMARY KEY(key, id)) WITHOUT ROWID;
  CREATE TABLE blobs(id INTEGER PRIMARY KEY, packed INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE TABLE entries(id INTEGER PRIMARY KEY, key BLOB NOT NULL, used INTEGER NOT NULL,
                       file TEXT, entry TEXT, specialization TEXT, target TEXT, bytes INTEGER);
  CREATE INDEX entries_by_key ON entries(key);
  CREATE INDEX entries_by_use ON entries(used);
  CREATE TABLE uses(entry INTEGER, blob INTEGER, PRIMARY KEY(entry, blob)) WITHOUT ROWID;
  CREATE INDEX uses_by_blob ON uses(blob);
  CREATE TABLE facts(id INTEGER PRIMARY KEY, question BLOB NOT NULL UNIQUE, answer BLOB NOT NULL);
  CREATE TABLE counters(name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
)";
constexpr const char* triggers = R"(
  CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    DELETE FROM records WHERE key = old.key AND id = old.id;
    DELETE FROM uses WHERE entry = old.id;
  END;
  CREATE TRIGGER use_removed AFTER DELETE ON uses
  WHEN NOT EXISTS (SELECT 1 FROM uses WHERE blob = old.blob) BEGIN
    DELETE FROM blobs WHERE id = old.blob;
  END;
)";

/// A key's bytes in the order of its digits, so that a prefix is a range.
class SortedKey {
 public:
  explicit SortedKey(Digest key) : swapped_(swap(key)) {}
  operator Blob() const { return {bytes_of(swapped_)}; }

  static Key read(std::string_view bytes) {
    if (bytes.size() != sizeof(Digest)) throw Damaged("a key has the wrong length");
    return {swap(decode<Digest>(bytes))};
  }

 private:
  static Digest swap(Digest key) {
    return {__builtin_bswap64(key.high), __builtin_bswap64(key.low)};
  }
  Digest swapped_;
};

// The sizes of debug sources are rows of `counters`, where a release that doesn't know them passes
// them over. This is the total's name, and with a slash the start of each key's.
constexpr std::string_view sources_counter = "sources";
std::string sources_counter_of(const Key& key) { return concat(sources_counter, '/', key.str()); }

std::int64_t blob_id(Digest digest) { return static_cast<std::int64_t>(digest.low); }

Bytes checked_blob(Digest digest, bool is_packed, std::string_view stored) {
  auto bytes =
      std::make_shared<const std::string>(is_packed ? decompress(stored) : std::string(stored));
  return hash(*bytes) == digest ? bytes : nullptr;
}

std::optional<Entry> checked_entry(const Key& key, std::string_view record) try {
  Entry entry = from_record(record);
  return entry.key == key ? std::optional(std::move(entry)) : std::nullopt;
} catch (const Malformed&) {
  return std::nullopt;
}

std::vector<EntrySummary> summaries(Rows rows) {
  std::vector<EntrySummary> list;
  while (rows.next()) {
    list.push_back({.key = SortedKey::read(rows.bytes(1)),
                    .id = rows.integer(0),
                    .file = std::string(rows.bytes(3)),
                    .entry = std::string(rows.bytes(4)),
                    .specialization = std::string(rows.bytes(5)),
                    .target = std::string(rows.bytes(6)),
                    .bytes = static_cast<std::uint64_t>(rows.integer(7)),
                    .last_used = to_time(rows.integer(2))});
  }
  return list;
}

}  // namespace

Key key_starting(const std::string& prefix, char filler) {
  std::string digits = lower(prefix);
  if (digits.size() > 32 || digits.find_first_not_of("0123456789abcdef") != digits.npos) {
    throw InvalidArgument(concat(in_quotes(prefix), " is not the start of a key"));
  }
  digits.resize(32, filler);
  return {{std::stoull(digits.substr(0, 16), nullptr, 16),
           std::stoull(digits.substr(16), nullptr, 16)}};
}

Digest eviction_of(const Key& key) { return Hasher("evicted").add("key", key).finish(); }

void Store::create_tables(Kind kind) {
  db_.run_script(concat("BEGIN;", tables, triggers,
                        "PRAGMA application_id = ", static_cast<int>(kind),
                        "; PRAGMA user_version = ", format_version, "; COMMIT"));
}

void Store::check_kind(Kind kind) {
  if (db_.integer("PRAGMA application_id") != static_cast<int>(kind)) {
    throw Damaged(kind == Kind::cache ? "it is not a kjit cache" : "it is not a kjit bundle");
  }
  const std::int64_t version = db_.integer("PRAGMA user_version");
  if (version == format_version) return;
  // A cache has its version in its name, so no other release writes this file.
  if (kind == Kind::cache || version < format_version) throw Damaged("its format version is wrong");
  throw CacheError(concat("it has format ", version, ", and this kjit reads format ",
                          format_version, "; upgrade kjit"));
}

Candidates Store::find(const Key& key, LiveCode* live) {
  Candidates found;
  const SortedKey sorted(key);
  for (Rows rows = db_.query("SELECT id, record FROM records WHERE key = ?", sorted);
       rows.next();) {
    auto entry = checked_entry(key, rows.bytes(1));
    // While `rows` is open, this is in the same transaction, and no eviction comes between.
    const auto read = [&] { return blob(entry->code); };
    Bytes code;
    if (entry) code = live != nullptr ? live->find_or(entry->code, read) : read();
    if (code) {
      found.entries.push_back({rows.integer(0), std::move(*entry), std::move(code)});
    } else {
      found.damaged.push_back(rows.integer(0));
    }
  }
  std::ranges::sort(found.entries, std::greater{},
                    [](const Candidate& c) { return c.entry.created; });
  return found;
}

std::optional<Entry> Store::entry(const Key& key, std::int64_t id) {
  const SortedKey sorted(key);
  Rows rows = db_.query("SELECT record FROM records WHERE key = ? AND id = ?", sorted, id);
  return rows.next() ? checked_entry(key, rows.bytes(0)) : std::nullopt;
}

Bytes Store::blob(Digest digest) {
  Rows rows = db_.query("SELECT packed, data FROM blobs WHERE id = ?", blob_id(digest));
  return rows.next() ? checked_blob(digest, rows.integer(0) != 0, rows.bytes(1)) : nullptr;
}

bool Store::has_blob(Digest digest) {
  return db_.integer("SELECT 1 FROM blobs WHERE id = ?", blob_id(digest)) != 0;
}

std::vector<Entry> Store::similar(const Recipe& recipe, std::string_view target) {
  std::vector<Entry> entries;
  for (const EntrySummary& summary :
       summaries(db_.query("SELECT * FROM entries WHERE file = ?1 OR (entry = ?2 AND entry != '') "
                           "ORDER BY substr(target, 1, 2) = substr(?4, 1, 2) DESC, "
                           "(entry = ?2) + (specialization = ?3) DESC, used DESC LIMIT 100",
                           recipe.file, recipe.entry, recipe.specialization, target))) {
    if (auto found = entry(summary.key, summary.id)) entries.push_back(std::move(*found));
  }
  return entries;
}

void Store::insert(const Entry& entry, std::int64_t last_used) {
  const std::int64_t id = entry.id();
  const SortedKey key(entry.key);
  const Recipe& recipe = entry.recipe;
  remove(entry.key, id);
  db_.run(
      "DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE key = ? "
      "ORDER BY used DESC LIMIT -1 OFFSET ?)",
      key, std::int64_t{limits::entries_per_key - 1});
  db_.run("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id, key, last_used, recipe.file,
          recipe.label(), recipe.specialization, entry.target,
          static_cast<std::int64_t>(entry.code_size));
  db_.run("INSERT INTO records VALUES (?, ?, ?)", key, id, Blob{to_record(entry)});
  for (const auto& digests : {entry.binary_blobs(), entry.source_blobs()}) {
    for (const Digest digest : digests) {
      db_.run("INSERT OR IGNORE INTO uses VALUES (?, ?)", id, blob_id(digest));
    }
  }
}

void Store::insert_blob(Digest digest, std::string_view bytes, bool compress) {
  const std::string packed = compress ? cache::compress(bytes) : "";
  // Writing over a copy that differs is what mends a damaged one.
  db_.run(
      "INSERT INTO blobs SELECT ?1, ?2, ?3 WHERE EXISTS (SELECT 1 FROM uses WHERE blob = ?1) "
      "ON CONFLICT(id) DO UPDATE SET packed = ?2, data = ?3 WHERE data != ?3 OR packed != ?2",
      blob_id(digest), std::int64_t{compress}, Blob{compress ? packed : bytes});
}

void Store::remove(const Key& key, std::int64_t id) {
  db_.run("DELETE FROM entries WHERE id = ?", id);
  // The trigger has done this, unless damage parted the record from its entry.
  db_.run("DELETE FROM records WHERE key = ? AND id = ?", SortedKey(key), id);
}

EntrySummary Store::take(EntrySummary summary) {
  const std::optional<Entry> stored = entry(summary.key, summary.id);
  remove(summary.key, summary.id);
  if (stored && has_blob(stored->code)) summary.bytes = 0;
  return summary;
}

// With no triggers, SQLite frees a table's pages without looking at its rows.
void Store::remove_all() {
  Activity(db_).drop();
  db_.run_script(concat("DROP TRIGGER entry_removed; DROP TRIGGER use_removed; DELETE FROM blobs; ",
                        "DELETE FROM records; DELETE FROM uses; DELETE FROM entries;", triggers));
  db_.run("DELETE FROM counters WHERE name GLOB 'sources*'");
}

void Store::touch(std::int64_t id, std::int64_t when) {
  db_.run("UPDATE entries SET used = ?2 WHERE id = ?1 AND used < ?2", id, when);
}

std::vector<EntrySummary> Store::list(const EntryFilter& filter, const EntrySummary* after,
                                      int limit) {
  const SortedKey first(after != nullptr ? after->key : key_starting(filter.key_prefix, '0'));
  const SortedKey last(key_starting(filter.key_prefix, 'f'));
  const std::int64_t used_before =
      filter.older_than ? now_in_microseconds() - filter.older_than->count() * 1000 : INT64_MAX;
  return summaries(db_.query(
      "SELECT * FROM entries INDEXED BY entries_by_key WHERE key BETWEEN ?1 AND ?2 "
      "AND (key > ?1 OR id > ?3) AND (?4 = '' OR target = ?4) AND (?5 = '' OR entry = ?5) "
      "AND used <= ?6 ORDER BY key, id LIMIT ?7",
      first, last, after != nullptr ? after->id : INT64_MIN, filter.target, filter.entry,
      used_before, std::int64_t{limit}));
}

std::vector<EntrySummary> Store::oldest(int limit) {
  return summaries(db_.query("SELECT * FROM entries ORDER BY used LIMIT ?", std::int64_t{limit}));
}

CacheUsage Store::usage() {
  return {static_cast<std::uint64_t>(db_.integer("SELECT count(*) FROM entries")), used_bytes()};
}

CacheUsage Store::code_usage() {
  CacheUsage total;
  Shares shares;
  for (Rows rows = db_.query("SELECT key, id, bytes FROM entries"); rows.next();) {
    ++total.entries;
    total.bytes += shares.of_code(*this, {.key = SortedKey::read(rows.bytes(0)),
                                          .id = rows.integer(1),
                                          .bytes = static_cast<std::uint64_t>(rows.integer(2))});
  }
  return total;
}

Store::Users Store::users_of(Digest blob) {
  Rows rows = db_.query("SELECT count(*), min(entry) FROM uses WHERE blob = ?", blob_id(blob));
  rows.next();
  return {static_cast<std::uint64_t>(rows.integer(0)), rows.integer(1)};
}

std::uint64_t Store::stored_size(Digest blob) {
  return static_cast<std::uint64_t>(
      db_.integer("SELECT length(data) FROM blobs WHERE id = ?", blob_id(blob)));
}

std::optional<std::set<std::uint64_t>> Store::shared_sizes() {
  std::set<std::uint64_t> sizes;
  for (Rows rows = db_.query("SELECT packed, length(data) FROM blobs WHERE id IN "
                             "(SELECT blob FROM uses GROUP BY blob HAVING count(*) > 1)");
       rows.next();) {
    if (rows.integer(0) != 0) return std::nullopt;
    sizes.insert(static_cast<std::uint64_t>(rows.integer(1)));
  }
  return sizes;
}

std::uint64_t Store::used_bytes() {
  const std::int64_t pages =
      db_.integer("PRAGMA page_count") - db_.integer("PRAGMA freelist_count");
  return static_cast<std::uint64_t>(pages * db_.integer("PRAGMA page_size")) + source_bytes();
}

std::uint64_t Store::source_bytes() { return counter(sources_counter); }
std::uint64_t Store::source_bytes(const Key& key) { return counter(sources_counter_of(key)); }

void Store::set_source_bytes(const Key& key, std::uint64_t bytes) {
  const std::string name = sources_counter_of(key);
  const auto growth = static_cast<std::int64_t>(bytes - counter(name));
  if (growth == 0) return;
  add_to_counter(sources_counter, growth);
  add_to_counter(name, growth);
  if (bytes == 0) db_.run("DELETE FROM counters WHERE name = ?", name);
}

std::vector<Key> Store::keys_with_sources() {
  std::vector<Key> keys;
  for (Rows rows = db_.query("SELECT name FROM counters WHERE name GLOB 'sources/*'");
       rows.next();) {
    const std::string digits(rows.bytes(0).substr(sources_counter.size() + 1));
    if (is_digest(digits)) keys.push_back(key_starting(digits, '0'));
  }
  return keys;
}

// An answer carries a checksum of itself and its question, like all else that is stored.
std::optional<std::string> Store::metadata(Digest key) {
  Rows rows = db_.query("SELECT answer FROM facts WHERE question = ?", Blob{bytes_of(key)});
  if (!rows.next() || rows.bytes(0).size() < sizeof(Digest)) return std::nullopt;
  std::string value(rows.bytes(0).substr(sizeof(Digest)));
  if (!rows.bytes(0).starts_with(bytes_of(hash(encode(key) + value)))) return std::nullopt;
  return value;
}

void Store::set_metadata(Digest key, std::string_view value, std::int64_t most_kept) {
  db_.run("INSERT OR REPLACE INTO facts(question, answer) VALUES (?, ?)", Blob{bytes_of(key)},
          Blob{concat(encode(hash(concat(encode(key), value))), value)});
  db_.run("DELETE FROM facts WHERE id <= (SELECT max(id) FROM facts) - ?", most_kept);
}

std::uint64_t Store::counter(std::string_view name) {
  return static_cast<std::uint64_t>(db_.integer("SELECT value FROM counters WHERE name = ?", name));
}

void Store::add_to_counter(std::string_view name, std::int64_t amount) {
  db_.run("INSERT INTO counters VALUES (?1, ?2) ON CONFLICT(name) DO UPDATE SET value = value + ?2",
          name, amount);
}

Stats Store::counters() {
  Stats stats;
  for (const auto& [name, field] : all_counters) stats.*field = counter(name);
  return stats;
}

void Store::zero_counters() { db_.run("DELETE FROM counters WHERE name NOT GLOB 'sources*'"); }

void Store::add_counters(const Stats& more) {
  for (const auto& [name, field] : all_counters) {
    if (more.*field != 0) add_to_counter(name, static_cast<std::int64_t>(more.*field));
  }
}

std::uint64_t Shares::of(Store& store, Digest blob, std::uint64_t size, std::int64_t entry) {
  const auto known = crowded_.find(blob);
  const Store::Users users = known != crowded_.end() ? known->second : store.users_of(blob);
  if (users.count >= 16) crowded_.emplace(blob, users);
  if (users.count == 0) return size;
  return size / users.count + (users.first == entry ? size % users.count : 0);
}

std::uint64_t Shares::of_code(Store& store, const EntrySummary& summary) {
  // Finding the shared sizes scans the whole store, which only a long list repays.
  constexpr std::size_t long_list = 256;
  if (++entries_seen_ == long_list) shared_sizes_ = store.shared_sizes();
  if (shared_sizes_ && !shared_sizes_->contains(summary.bytes)) return summary.bytes;
  const auto entry = store.entry(summary.key, summary.id);
  return entry ? of(store, entry->code, entry->code_size, summary.id) : summary.bytes;
}

void Shares::divide_code(Store& store, std::span<EntrySummary> entries) {
  for (EntrySummary& summary : entries) summary.bytes = of_code(store, summary);
}

}  // namespace kjit::cache
