#include "actions/file_lease.h"

#include <utility>

namespace kjit::actions {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeat_interval = 250ms;
/// Long enough for a busy machine, and for file times in whole seconds. A wrong guess costs only a
/// second compile.
constexpr auto longest_silence = 4s;

}  // namespace

FileLeases::FileLeases() : heartbeat_(heartbeat_interval, [this] { return beat(); }) {}

FileLeases::Lease FileLeases::Waiter::try_acquire() {
  while (true) {
    if (!file_) {
      file_.emplace(path_, mode_);
      last_heartbeat_ = 0;
    }
    // A holder removes the file before it lets go, so a lock on a removed one is no lease.
    const bool is_locked = file_->try_lock();
    if (!file_->is_current()) {
      note_ = file_->read_note();
      file_.reset();
      if (!note_.empty()) return nullptr;
      continue;
    }
    if (is_locked) return leases_.hold(*std::exchange(file_, std::nullopt));

    const auto now = os::Clock::now();
    if (const std::int64_t beat = file_->last_touch(); beat != last_heartbeat_) {
      last_heartbeat_ = beat;
      last_heard_ = now;
    } else if (now - last_heard_ > longest_silence) {
      file_->remove();
    }
    return nullptr;
  }
}

FileLeases::Lease FileLeases::hold(os::LockedFile file) {
  file.write_note("");
  Lease lease(new os::LockedFile(std::move(file)), [this](const os::LockedFile* held) {
    const std::unique_ptr<const os::LockedFile> owner(held);
    held->remove();
    const std::lock_guard lock(mutex_);
    std::erase(held_, held);
  });
  {
    const std::lock_guard lock(mutex_);
    held_.push_back(lease.get());
  }
  heartbeat_.wake();
  return lease;
}

bool FileLeases::beat() {
  const std::lock_guard lock(mutex_);
  for (const os::LockedFile* file : held_) file->touch();
  return !held_.empty();
}

}  // namespace kjit::actions
