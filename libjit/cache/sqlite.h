// SQLite's connections and statements, with its errors as exceptions.
#pragma once

#include <kjit/error.h>
#include <kjit/key.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace kjit::cache {

/// The database itself is broken: trying again won't help.
class Damaged : public CacheError {
 public:
  using CacheError::CacheError;
  std::uint64_t inode = 0;  ///< Of the file, where a Database has said which it was.
};

/// Another holds a lock for longer than we wait.
class Busy : public CacheError {
 public:
  using CacheError::CacheError;
};

/// A write found no room: the disk is full, or the quota is used up.
class Full : public CacheError {
 public:
  using CacheError::CacheError;
};

struct Blob {
  std::string_view bytes;
};

/// One run of a prepared statement. Values are bound, never pasted into SQL, and must outlive it.
class Rows {
 public:
  template <class... Values>
  explicit Rows(sqlite3_stmt* statement, const Values&... values) : statement_(statement) {
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
  }

  /// Moves to the next row, if there is one.
  bool next();
  std::int64_t integer(int column) const;
  /// Valid until `next`.
  std::string_view bytes(int column) const;

 private:
  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };
  void bind(int position, std::int64_t value);
  void bind(int position, std::string_view text);
  void bind(int position, Blob blob);

  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

/// One connection, for one thread at a time. Calls throw Damaged, Busy, Full or CacheError.
class Connection {
 public:
  enum class Mode { read_write, immutable };
  Connection(const std::string& path, Mode mode);
  /// Reads a database from these bytes, which it keeps.
  explicit Connection(std::shared_ptr<const std::string> image);

  /// `sql` is a literal: its address names the prepared statement.
  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    return Rows(prepared(sql), values...);
  }
  template <class... Values>
  void run(const char* sql, const Values&... values) {
    for (Rows rows = query(sql, values...); rows.next();) {
    }
  }
  /// The first column of the first row, or 0.
  template <class... Values>
  std::int64_t integer(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }
  void run_script(const std::string& sql);

  /// Runs `work` in a write transaction, which an exception rolls back.
  void transaction(const auto& work) { within("BEGIN IMMEDIATE", work); }
  /// Runs `work`, which reads, on one state of the database.
  void snapshot(const auto& work) { within("BEGIN", work); }

  void set_busy_timeout(std::chrono::milliseconds timeout);

 private:
  struct Close {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  void within(const char* begin, const auto& work) {
    run(begin);
    try {
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }
  sqlite3_stmt* prepared(const char* sql);
  void roll_back() noexcept;

  std::shared_ptr<const std::string> image_;
  std::unique_ptr<sqlite3, Close> database_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace kjit::cache
