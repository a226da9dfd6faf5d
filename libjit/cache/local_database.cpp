#include "cache/local_database.h"

#include <algorithm>

#include "os/folders.h"
#include "os/program_name.h"

namespace kjit::cache {
namespace {

using namespace std::chrono_literals;

/// Writes take milliseconds, so a lock held this long is stuck.
constexpr std::chrono::milliseconds longest_lock_wait = 5s;
constexpr std::chrono::milliseconds flush_interval = 2s;
/// A longer log would slow the next process, which reads all of it when it opens the cache.
constexpr std::uint64_t longest_log_at_exit = 256 << 10;

}  // namespace

bool LocalDatabase::guarded(const auto& action) {
  if (config_.memory_only) return false;
  const auto name = [&] { return "the cache in " + in_quotes(configured_dir()); };
  try {
    try {
      action();
      return true;
    } catch (const Damaged& error) {
      warn_once(concat(name(), " is damaged (", error.what(), "); starting a new one"));
      database_.discard(patience(), error);
    }
  } catch (const Error& error) {
    if (dynamic_cast<const Busy*>(&error) != nullptr) was_locked_ = true;
    warn_once(concat(name(), " can't be used for now: ", error.what()));
  }
  return false;
}

LocalDatabase::LocalDatabase(const Config& config, const Log& log)
    : config_(config),
      log_(log),
      database_(config,
                [this](LogLevel level, const std::string& message) {
                  level == LogLevel::info ? log_.info(message) : warn_once(message);
                }),
      flusher_(flush_interval, [this] {
        flush();
        return false;
      }) {}

LocalDatabase::~LocalDatabase() {
  flusher_.stop();
  if ((!has_deferred_ && !has_written_) || was_deleted()) return;
  flush();
  guarded([&] {
    try {
      database_.checkpoint(0ms, longest_log_at_exit);
    } catch (const Busy&) {
      return;  // Whoever is writing will do it.
    }
  });
}

void LocalDatabase::warn_once(const std::string& message) {
  if (has_warned_.exchange(true)) {
    log_.debug(message);
  } else {
    log_.warn(message);
  }
}

/// Once a lock has been found stuck, later writes only try it.
std::chrono::milliseconds LocalDatabase::patience() const {
  return was_locked_ ? 0ms : std::min(config_.wait_timeout, longest_lock_wait);
}

bool LocalDatabase::read(const Database::Work& work) {
  return guarded([&] { database_.read(patience(), work); });
}

void LocalDatabase::apply(const Deferred& batch, Store& store) const {
  struct Use {
    std::int64_t latest = 0;
    std::uint64_t count = 0;
  };
  std::map<std::int64_t, Use> by_entry;
  for (const auto& [id, when] : batch.uses) {
    Use& use = by_entry[id];
    use = {when, use.count + 1};
  }

  const SizeCap cap{config_.max_cache_size};
  Activity activity(store.connection());
  activity.create();
  for (const auto& [id, use] : by_entry) {
    store.touch(id, use.latest);
    activity.add_hits(id, os::program_name(), use.count);
  }
  for (const Miss& miss : batch.misses) activity.add_miss(miss, cap.most_misses());
  for (const auto& [key, value] : batch.metadata)
    store.set_metadata(key, value, cap.most_metadata());
  store.add_counters(batch.counters);
}

/// What was deferred goes first, so that eviction knows the latest uses. If the write fails it is
/// dropped, which keeps it from growing.
bool LocalDatabase::write(const Database::Work& work) {
  std::unique_lock lock(mutex_);
  const Deferred batch = std::exchange(deferred_, {});
  has_deferred_ = false;
  lock.unlock();
  const bool written = guarded([&] {
    database_.write(patience(), [&](Store& store) {
      apply(batch, store);
      work(store);
    });
  });
  if (!written) return false;
  was_locked_ = false;
  has_written_ = true;
  return true;
}

void LocalDatabase::checkpoint() {
  guarded([&] { database_.checkpoint(patience()); });
}

void LocalDatabase::flush() {
  if (const std::lock_guard lock(mutex_); !has_deferred_) return;
  if (was_deleted()) {
    const std::lock_guard lock(mutex_);
    deferred_ = {};
    has_deferred_ = false;
    return;
  }
  write([](Store&) {});
}

std::string LocalDatabase::folder(std::string_view name) {
  std::string path;
  const bool made = guarded([&] {
    path = database_.dir();
    if (name.empty()) return;
    path += concat('/', name);
    os::make_dirs(path, config_.trust_shared_cache ? 0777 : 0700);
  });
  return made ? path : "";
}

}  // namespace kjit::cache
