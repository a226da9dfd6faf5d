#include "remote/fetch_locks.h"

#include <cerrno>
#include <set>

#include "base/finally.h"
#include "os/byte_range.h"

namespace kjit::remote {
namespace {

using namespace std::chrono_literals;

/// Every process that has the file open holds this byte, shared.
constexpr os::ByteRange presence{0, 1};

}  // namespace

FetchLocks::FetchLocks(const Config& config, cache::LocalDatabase& database)
    : patience_(std::min(config.remote.timeout, config.wait_timeout)),
      mode_(config.trust_shared_cache ? 0666 : 0600),
      database_(database),
      closer_(5s, [this] { return !close_if_idle(); }) {}

std::shared_ptr<void> FetchLocks::acquire(std::span<const Key> keys) {
  std::set<off_t> places;  // All take them in this order, so none waits for another in a circle.
  for (const Key& key : keys) places.insert(static_cast<off_t>(key.low >> 2) + 1);
  const auto deadline = os::deadline_after(patience_ + 20ms * std::ssize(places));
  std::vector<off_t> taken;
  for (const off_t place : places) {
    Outcome outcome = try_lock(place);
    for (os::Backoff backoff; outcome == Outcome::busy; outcome = try_lock(place)) {
      if (os::Clock::now() > deadline) {
        // A holder that is stopped may have many more.
        const std::lock_guard lock(mutex_);
        impatient_until_ = os::Clock::now() + 1min;
      }
      backoff.sleep();
    }
    if (outcome == Outcome::impossible) break;
    taken.push_back(place);
  }
  if (taken.empty()) return nullptr;
  return finally([this, taken = std::move(taken)] { unlock(taken); });
}

FetchLocks::Outcome FetchLocks::try_lock(off_t place) {
  std::unique_lock lock(mutex_);
  if (!file_) {
    lock.unlock();  // The database may call the host's log.
    const std::string dir = database_.folder();
    if (dir.empty()) return Outcome::impossible;
    os::Descriptor file(
        ::open((dir + "/fetch.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode_));
    if (!presence.lock(file, F_RDLCK)) return Outcome::impossible;
    file.keep_from_children();
    closer_.wake();
    lock.lock();
    if (!file_) file_ = std::move(file);
  }
  was_used_ = true;
  if (!os::ByteRange{place, 1}.lock(file_, F_WRLCK)) {
    return errno == EAGAIN && os::Clock::now() >= impatient_until_ ? Outcome::busy
                                                                   : Outcome::impossible;
  }
  ++holders_[place];
  return Outcome::taken;
}

void FetchLocks::unlock(std::span<const off_t> places) {
  const std::lock_guard lock(mutex_);
  for (const off_t place : places) {
    if (--holders_[place] > 0) continue;
    holders_.erase(place);
    os::ByteRange{place, 1}.lock(file_, F_UNLCK);
  }
}

bool FetchLocks::has_company() {
  const std::lock_guard lock(mutex_);
  return file_ && presence.lock_of_others(file_) != F_UNLCK;
}

bool FetchLocks::close_if_idle() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(was_used_, false) || !holders_.empty()) return false;
  file_ = {};
  return true;
}

}  // namespace kjit::remote
