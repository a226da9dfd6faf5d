#include "cache/activity.h"

#include "cache/store.h"

// A table's name has the version of its columns.
namespace kjit::cache {

bool Activity::exists() {
  return db_.integer("SELECT 1 FROM sqlite_master WHERE name = 'hits_1'") != 0;
}

void Activity::create() {
  if (exists()) return;
  db_.run_script(R"(
    CREATE TABLE hits_1(entry INTEGER, program TEXT, hits INTEGER, arrival INTEGER,
                        PRIMARY KEY(entry, program)) WITHOUT ROWID;
    CREATE TABLE misses_1(id INTEGER PRIMARY KEY, time INTEGER, program TEXT, name TEXT, key TEXT,
                          cause TEXT, detail TEXT);
    CREATE TRIGGER hits_1_removed AFTER DELETE ON entries BEGIN
      DELETE FROM hits_1 WHERE entry = old.id;
    END;)");
}

void Activity::drop() {
  db_.run_script(
      "DROP TRIGGER IF EXISTS hits_1_removed; DROP TABLE IF EXISTS hits_1; "
      "DROP TABLE IF EXISTS misses_1");
}

void Activity::add_hits(std::int64_t entry, std::string_view program, std::uint64_t hits) {
  db_.run(
      "INSERT INTO hits_1 VALUES (?1, ?2, ?3, ?4) ON CONFLICT(entry, program) DO UPDATE SET hits = "
      "hits + ?3",
      entry, program, static_cast<std::int64_t>(hits), now_in_microseconds());
}

void Activity::add_miss(const Miss& miss, std::int64_t most_kept) {
  const std::string key = miss.key.str();
  db_.run("INSERT INTO misses_1 VALUES (NULL, ?, ?, substr(?, 1, 200), ?, ?, substr(?, 1, 1000))",
          miss.time, miss.program, miss.name, key, miss.cause, miss.detail);
  db_.run("DELETE FROM misses_1 WHERE id <= (SELECT max(id) FROM misses_1) - ?", most_kept);
}

std::vector<std::pair<std::string, std::uint64_t>> Activity::hits(std::int64_t entry) {
  std::vector<std::pair<std::string, std::uint64_t>> list;
  if (!exists()) return list;
  for (Rows rows =
           db_.query("SELECT program, hits FROM hits_1 WHERE entry = ? ORDER BY arrival", entry);
       rows.next();) {
    list.emplace_back(rows.bytes(0), rows.integer(1));
  }
  return list;
}

std::vector<Miss> Activity::misses(std::int64_t limit) {
  std::vector<Miss> list;
  if (!exists()) return list;
  for (Rows rows = db_.query("SELECT * FROM misses_1 ORDER BY time DESC, id DESC LIMIT ?", limit);
       rows.next();) {
    const auto text = [&](int column) { return std::string(rows.bytes(column)); };
    if (!is_digest(text(4))) throw Damaged("a miss has no key");
    list.push_back(
        {rows.integer(1), text(2), text(3), key_starting(text(4), '0'), text(5), text(6)});
  }
  return list;
}

void Activity::zero_hits() {
  if (exists()) db_.run("UPDATE hits_1 SET hits = 0");
}

}  // namespace kjit::cache
