#include "cache/database.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/hash.h"
#include "base/text.h"
#include "cache/debug_sources.h"
#include "cache/location.h"
#include "os/folders.h"
#include "os/threads.h"

namespace kjit::cache {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t page_size = 4096;
constexpr const char* no_room_anywhere =
    "the disk is full, and so is the temporary folder; only `kcache purge --all` needs no room";
constexpr const char* writer_settings =
    "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF; ";

/// The version is in the name, so that releases with different formats can share a folder.
std::string file_in(const std::string& dir, std::string_view suffix = "") {
  return concat(dir, "/cache-v", format_version, ".db", suffix);
}

void remove_files(const std::string& dir) {
  for (const char* suffix : {"", "-wal", "-shm"}) os::remove_file(file_in(dir, suffix));
}

/// An idle process may have the file open, which would keep its space in use.
void remove_at_once(const std::string& path) {
  const os::Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW));
  if (!file && errno == ENOENT) return;
  struct stat status{};
  if (!os::remove_file(path) || ::fstat(file.get(), &status) != 0 ||
      (status.st_nlink == 0 && ::ftruncate(file.get(), 0) != 0)) {
    throw os::SystemError("can't remove " + in_quotes(path));
  }
}

bool is_missing(const std::string& dir) { return !os::is_dir(dir) && errno == ENOENT; }

std::string nearest_existing(std::string dir) {
  while (is_missing(dir) && dir != os::parent_dir(dir)) dir = os::parent_dir(dir);
  return dir;
}

/// Says which file was damaged, unless an inner call has.
void blame_damage_on(const std::uint64_t& inode, const auto& work) try {
  work();
} catch (Damaged& damage) {
  if (damage.inode == 0) damage.inode = inode;
  throw;
}

unsigned file_mode(bool is_shared) { return is_shared ? 0666 : 0600; }

}  // namespace

// SQLite keeps its locks' state per process, and a child would believe that it holds the parent's.
// So no connection is open during a fork.
Database::Database(const Config& config, Notify notify)
    : configured_dir_(cache::configured_dir(config)),
      nearest_dir_(config.memory_only ? "/" : nearest_existing(configured_dir_)),
      trust_shared_(config.trust_shared_cache),
      max_size_(config.max_cache_size),
      open_patience_(std::min<std::chrono::milliseconds>(config.wait_timeout, 2s)),
      notify_(std::move(notify)),
      close_for_fork_(
          [this] {
            std::lock(reader_.mutex, writer_.mutex);
            reader_.connection.reset();
            writer_.connection.reset();
          },
          [this] {
            reader_.mutex.unlock();
            writer_.mutex.unlock();
          }) {}

std::string Database::dir() {
  Location location = prepare_location(configured_dir_, trust_shared_);
  has_made_dir_ = true;
  if (!location.notice.empty() && !told_of_move_.exchange(true)) {
    notify_(LogLevel::info, location.notice);
  }
  return std::move(location.dir);
}

bool Database::was_deleted() const {
  return is_missing(has_made_dir_ ? configured_dir_ : nearest_dir_);
}

os::LockedFile Database::lock_for_writing(const std::string& dir,
                                          std::chrono::milliseconds patience) const try {
  const auto deadline = os::deadline_after(patience);
  for (os::Backoff backoff;; backoff.sleep()) {
    os::LockedFile lock(file_in(dir, ".lock"), file_mode(trust_shared_));
    if (lock.try_lock() && lock.is_current()) return lock;
    if (os::Clock::now() >= deadline) throw Busy("another process keeps it locked");
  }
} catch (const os::SystemError& error) {
  throw CacheError(error.what());
}

bool Database::is_open(Session& session) {
  if (!session.connection) return false;
  const auto index = os::stamp_of(session.index_path.c_str());
  const bool is_same = index && index->same_file(session.index);
  if (is_same && index->size >= session.index.size) return true;
  session.connection.reset();
  // It is mapped, so reading past its new end would raise SIGBUS.
  if (is_same) throw Damaged("its index was cut short");
  if (!os::stamp_of(file_in(os::parent_dir(session.index_path)).c_str()) &&
      deleted_inode_.exchange(session.inode) != session.inode) {
    notify_(LogLevel::warning,
            concat("the cache in ", configured_dir_, " was deleted; starting a new one"));
  }
  return false;
}

void Database::open(Session& session, const std::string& dir) {
  const std::string path = file_in(dir);
  const auto before = os::stamp_of(path.c_str());
  if (!trust_shared_ && os::others_can_write(path)) {
    throw CacheError(concat("other users can write to ", path, ", and a cache is executable code; ",
                            "delete it, or set KJIT_TRUST_SHARED_CACHE=1"));
  }
  session.inode = before ? before->inode : 0;
  deleted_inode_ = 0;
  Connection connection(path, Connection::Mode::read_write);
  connection.set_busy_timeout(open_patience_);
  Store(connection).check_kind(Store::Kind::cache);

  session.index_path = file_in(dir, "-shm");
  const auto index = os::stamp_of(session.index_path.c_str());
  const auto after = os::stamp_of(path.c_str());
  if (!before || !after || !before->same_file(*after)) throw Busy("it is being replaced");
  if (!index) throw Damaged("it has lost its log");
  session.index = *index;
  session.connection.emplace(std::move(connection));
}

/// The file gets its name only when it is complete, so an incomplete one is always damage.
void Database::create(const std::string& dir, const Work& fill) const try {
  const std::string partial = file_in(dir, ".new");
  for (const char* suffix : {"", "-wal", "-shm"}) os::remove_file(partial + suffix);
  os::create_file(partial, file_mode(trust_shared_));
  {
    Connection connection(partial, Connection::Mode::read_write);
    connection.run_script(concat("PRAGMA page_size = ", page_size, "; PRAGMA auto_vacuum = FULL; ",
                                 "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF"));
    Store store(connection);
    store.create_tables(Store::Kind::cache);
    if (fill) fill(store);
    connection.run_script("PRAGMA journal_mode = WAL");
  }
  remove_files(dir);
  DebugSources(dir).remove_all(nullptr);  // The new file doesn't count them.
  os::rename_file(partial, file_in(dir));
} catch (const os::SystemError& error) {
  throw CacheError(error.what());
}

void Database::read(std::chrono::milliseconds patience, const Work& work) {
  std::unique_lock lock(reader_.mutex);
  blame_damage_on(reader_.inode, [&] {
    if (!is_open(reader_)) {
      const std::string folder = dir();
      if (!os::stamp_of(file_in(folder).c_str())) {
        lock.unlock();
        with_writer(patience, [](Connection&) {});
        lock.lock();
      }
      if (!reader_.connection) {
        open(reader_, folder);
        // Half the default. Most of what it holds is code, which is read once.
        reader_.connection->run_script("PRAGMA cache_size = -1000");
      }
    }
    Store store(*reader_.connection);
    try {
      work(store);
    } catch (const Damaged&) {
      // A purge on a full disk takes the index away, and then changes the file under its readers.
      const auto index = os::stamp_of(reader_.index_path.c_str());
      if (!index || !index->same_file(reader_.index)) throw Busy("it is being replaced");
      throw;
    }
  });
}

void Database::with_writer(std::chrono::milliseconds patience,
                           const std::function<void(Connection&)>& work) {
  const std::string folder = dir();
  const os::LockedFile file_lock = lock_for_writing(folder, patience);
  const std::lock_guard lock(writer_.mutex);
  blame_damage_on(writer_.inode, [&] {
    const auto file = os::stamp_of(file_in(folder).c_str());
    if (is_open(writer_) && (!file || file->inode != writer_.inode)) writer_.connection.reset();
    if (!writer_.connection) {
      if (!file) create(folder, nullptr);
      open(writer_, folder);
      // The log stays a small part of the size cap.
      const std::uint64_t log_pages =
          std::clamp<std::uint64_t>(max_size_ / page_size / 16, 8, 1000);
      writer_.connection->run_script(
          concat(writer_settings, "PRAGMA wal_autocheckpoint = ", log_pages,
                 "; PRAGMA journal_size_limit = ", log_pages * page_size));
    }
    writer_.connection->set_busy_timeout(patience);
    work(*writer_.connection);
  });
}

void Database::write(std::chrono::milliseconds patience, const Work& work) {
  with_writer(patience, [&](Connection& connection) {
    Store store(connection);
    connection.transaction([&] { work(store); });
  });
}

void Database::checkpoint(std::chrono::milliseconds patience, std::uint64_t above_bytes) {
  const auto log = os::stamp_of(file_in(dir(), "-wal").c_str());
  if (!log || log->size <= above_bytes) return;
  with_writer(patience, [](Connection& connection) {
    connection.set_busy_timeout(50ms);  // Writers wait meanwhile; a later one can finish the job.
    connection.run("PRAGMA wal_checkpoint(TRUNCATE)");
  });
}

void Database::write_to_free(std::chrono::milliseconds patience, const Work& work) {
  try {
    write(patience, work);
  } catch (const Full&) {
    if (!os::stamp_of(file_in(dir()).c_str())) throw;
    write_with_log_elsewhere(patience, work);
  }
}

void Database::give_space_back(std::chrono::milliseconds patience) {
  try {
    checkpoint(patience);
  } catch (const Full&) {
    write_with_log_elsewhere(patience, [](Store&) {});
  }
}

/// Even a removal must be logged first. So this reaches the file through a link in memory, beside a
/// copy of its log, and nothing changes until `work` has been committed there. The file has another
/// name while it takes that log in, so a kill at that moment leaves an empty cache, not a torn one.
void Database::write_with_log_elsewhere(std::chrono::milliseconds patience, const Work& work) try {
  const std::string folder = dir();
  const os::LockedFile file_lock = lock_for_writing(folder, patience);
  const std::scoped_lock lock(reader_.mutex, writer_.mutex);
  reader_.connection.reset();
  writer_.connection.reset();

  const std::string parent = os::user_dir_in({"/dev/shm", "/var/tmp", "/tmp"});
  if (parent.empty()) throw os::SystemError("can't create a temporary folder");
  const std::string scratch = concat(parent, "/purge-", hash(folder).str());
  const auto remove = [](const std::string* tree) { os::remove_tree(*tree); };
  const std::unique_ptr<const std::string, decltype(remove)> cleanup(&scratch, remove);
  os::remove_tree(scratch);
  os::make_dirs(scratch);
  const auto log = os::read_file(file_in(folder, "-wal"));
  if ((!log && errno != ENOENT) ||
      ::symlink(file_in(folder).c_str(), file_in(scratch).c_str()) != 0) {
    throw os::SystemError("can't copy its log to " + in_quotes(scratch));
  }
  os::replace_file(file_in(scratch, "-wal"), log.value_or(""));

  Connection connection(file_in(scratch), Connection::Mode::read_write);
  connection.run_script(concat(writer_settings, "PRAGMA wal_autocheckpoint = 0"));
  Store store(connection);
  try {
    connection.transaction([&] { work(store); });
  } catch (const Full&) {
    throw Full(no_room_anywhere);
  }

  const std::string aside = file_in(folder, ".new");
  os::rename_file(file_in(folder), aside);
  os::remove_file(file_in(folder, "-shm"));
  remove_at_once(file_in(folder, "-wal"));
  try {
    connection.run("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (const CacheError& error) {
    remove_at_once(aside);
    throw Full(concat("it could not be rewritten in place, and is now empty: ", error.what()));
  }
  remove_files(folder);  // Those of a reader that was just opening it.
  os::rename_file(aside, file_in(folder));
} catch (const os::SystemError& error) {
  throw Full(concat(no_room_anywhere, ": ", error.what()));
}

void Database::erase(std::chrono::milliseconds patience) try {
  const std::string folder = dir();
  const os::LockedFile file_lock = lock_for_writing(folder, patience);
  const std::scoped_lock lock(reader_.mutex, writer_.mutex);
  reader_.connection.reset();
  writer_.connection.reset();
  os::remove_file(file_in(folder, "-shm"));  // It is mapped, so it must not be cut short.
  for (const char* suffix : {"", "-wal", ".new"}) remove_at_once(file_in(folder, suffix));
} catch (const os::SystemError& error) {
  throw CacheError(error.what());
}

void Database::discard(std::chrono::milliseconds patience, const Damaged& damage) {
  const std::string folder = dir();
  const os::LockedFile file_lock = lock_for_writing(folder, patience);
  const std::scoped_lock lock(reader_.mutex, writer_.mutex);
  const auto file = os::stamp_of(file_in(folder).c_str());
  if (file && file->inode == damage.inode) create(folder, nullptr);
  reader_.connection.reset();
  writer_.connection.reset();
}

void Database::rebuild(std::chrono::milliseconds patience, const Work& fill) {
  const std::string folder = dir();
  const os::LockedFile file_lock = lock_for_writing(folder, patience);
  create(folder, fill);
}

}  // namespace kjit::cache
