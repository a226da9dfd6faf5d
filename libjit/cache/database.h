// Opening, locking and replacing the local cache's SQLite file.
#pragma once

#include <kjit/config.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "cache/store.h"
#include "os/files.h"
#include "os/fork.h"
#include "os/locked_file.h"

namespace kjit::cache {

/// The local cache's SQLite file, opened when needed and again whenever it was replaced. Safe to
/// share between threads; reads never wait for writes. Calls throw Damaged, Busy or CacheError.
///
/// Every write and checkpoint holds a lock file besides SQLite's own locks. That rules out the race
/// between them that can corrupt a database before SQLite 3.51.3, and lets the file be replaced.
class Database {
 public:
  using Work = std::function<void(Store&)>;

  using Notify = std::function<void(LogLevel, const std::string&)>;

  /// `notify` is told when the cache was moved or deleted. Nothing is opened yet.
  Database(const Config& config, Notify notify);

  /// The folder that was asked for.
  const std::string& configured_dir() const { return configured_dir_; }
  /// The folder in use, created if need be.
  std::string dir();
  /// Whether the folder, or the one that it was to be made in, has gone since it was last seen.
  bool was_deleted() const;

  /// Waits for other writers only if the file has to be created.
  void read(std::chrono::milliseconds patience, const Work& work);
  /// Runs `work` in one transaction, waiting at most `patience` for other writers.
  void write(std::chrono::milliseconds patience, const Work& work);
  /// Moves the log into the database if it is longer than this, and gives its space back.
  void checkpoint(std::chrono::milliseconds patience, std::uint64_t above_bytes = 0);

  /// `write` for work that frees space, which must succeed on a full disk too. `work` may run
  /// twice.
  void write_to_free(std::chrono::milliseconds patience, const Work& work);
  /// `checkpoint`, likewise.
  void give_space_back(std::chrono::milliseconds patience);
  /// Removes the file, which needs no space at all.
  void erase(std::chrono::milliseconds patience);

  /// Replaces the file that was found damaged, unless another thread or process already has.
  void discard(std::chrono::milliseconds patience, const Damaged& damage);
  /// Replaces the file with a new one that `fill` has filled. Other processes' writes wait.
  void rebuild(std::chrono::milliseconds patience, const Work& fill);

 private:
  struct Session {
    std::mutex mutex;
    std::optional<Connection> connection;
    std::string
        index_path;  // SQLite's shared memory, which is the sign of life of the three files.
    os::Stamp index{};
    std::uint64_t inode = 0;  // Of the database that it last tried to open.
  };

  os::LockedFile lock_for_writing(const std::string& dir, std::chrono::milliseconds patience) const;
  bool is_open(Session& session);
  void open(Session& session, const std::string& dir);
  void create(const std::string& dir, const Work& fill) const;
  void write_with_log_elsewhere(std::chrono::milliseconds patience, const Work& work);
  void with_writer(std::chrono::milliseconds patience,
                   const std::function<void(Connection&)>& work);

  const std::string configured_dir_;
  const std::string nearest_dir_;  // The folder if it existed at the start, or else an ancestor.
  const bool trust_shared_;
  const std::uint64_t max_size_;
  const std::chrono::milliseconds open_patience_;
  const Notify notify_;
  std::atomic<bool> has_made_dir_{false};
  std::atomic<bool> told_of_move_{false};
  std::atomic<std::uint64_t> deleted_inode_{0};
  Session reader_;
  Session writer_;
  os::ForkHook close_for_fork_;
};

}  // namespace kjit::cache
