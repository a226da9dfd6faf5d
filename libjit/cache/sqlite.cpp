#include "cache/sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "base/text.h"
#include "cache/vfs.h"

namespace kjit::cache {
namespace {

[[noreturn]] void report(sqlite3* database, int status) {
  std::string message = database != nullptr ? sqlite3_errmsg(database) : sqlite3_errstr(status);
  switch (status & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL: throw Busy(message);
    // Our statements are fixed, so only a changed schema or header makes them fail like this.
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH: throw Damaged(message);
    default: break;
  }
  if (status == SQLITE_IOERR_SHORT_READ) throw Damaged(message);
  if (status == SQLITE_FULL) throw Full("the disk is full; `kcache purge` frees space");
  const int cause = database != nullptr ? sqlite3_system_errno(database) : 0;
  if (cause != 0) message += concat(" (", std::generic_category().message(cause), ')');
  // To SQLite a quota is a failed write, and a commit doesn't keep the cause.
  if (cause == ENOSPC || cause == EDQUOT || status == SQLITE_IOERR_WRITE) throw Full(message);
  throw CacheError(message);
}

void check(sqlite3* database, int status) {
  if (status != SQLITE_OK) report(database, status);
}

std::string immutable_uri(std::string_view path) {
  const std::string escaped =
      replace_all(replace_all(replace_all(path, "%", "%25"), "?", "%3f"), "#", "%23");
  return concat("file://", escaped, "?immutable=1");
}

}  // namespace

void Rows::Reset::operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }

void Rows::bind(int position, std::int64_t value) {
  sqlite3_bind_int64(statement_.get(), position, value);
}

void Rows::bind(int position, std::string_view text) {
  check(nullptr, sqlite3_bind_text64(statement_.get(), position, text.empty() ? "" : text.data(),
                                     text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::bind(int position, Blob blob) {
  check(nullptr,
        sqlite3_bind_blob64(statement_.get(), position, blob.bytes.empty() ? "" : blob.bytes.data(),
                            blob.bytes.size(), SQLITE_STATIC));
}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) {
    report(sqlite3_db_handle(statement_.get()), status);
  }
  return status == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Connection::Close::operator()(sqlite3* database) const { sqlite3_close_v2(database); }
void Connection::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Connection::Connection(const std::string& path, Mode mode) {
  const bool immutable = mode == Mode::immutable;
  const int flags = immutable ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE;
  sqlite3* database = nullptr;
  const int status =
      sqlite3_open_v2(immutable ? immutable_uri(path).c_str() : path.c_str(), &database,
                      flags | SQLITE_OPEN_NOMUTEX, immutable ? nullptr : connection_locking_vfs());
  database_.reset(database);
  check(database, status);
  sqlite3_extended_result_codes(database, 1);
  sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  // Closing must not checkpoint outside the write lock, nor delete a newer database's log.
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Connection::Connection(std::shared_ptr<const std::string> image)
    : Connection(":memory:", Mode::read_write) {
  image_ = std::move(image);
  auto* const bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(image_->data()));
  check(database_.get(), sqlite3_deserialize(database_.get(), "main", bytes, std::ssize(*image_),
                                             std::ssize(*image_), SQLITE_DESERIALIZE_READONLY));
}

sqlite3_stmt* Connection::prepared(const char* sql) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* made = nullptr;
    check(database_.get(),
          sqlite3_prepare_v3(database_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr));
    statement.reset(made);
  }
  return statement.get();
}

void Connection::run_script(const std::string& sql) {
  check(database_.get(), sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Connection::roll_back() noexcept {
  sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Connection::set_busy_timeout(std::chrono::milliseconds timeout) {
  sqlite3_busy_timeout(database_.get(),
                       static_cast<int>(std::clamp<std::int64_t>(timeout.count(), 0, INT_MAX)));
}

}  // namespace kjit::cache
