#include "remote/circuit_breaker.h"

#include <algorithm>
#include <array>

#include "remote/names.h"

namespace kjit::remote {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds first_pause = 1s;
constexpr std::chrono::milliseconds longest_pause = 30s;
/// Faults that come closer together than this are one outage.
constexpr auto outage_gap = 10min;
constexpr std::size_t most_refusals_remembered = 4096;

}  // namespace

void CircuitBreaker::Pause::begin() {
  const auto now = os::Clock::now();
  const bool is_repeat = length.count() > 0 && now < end + outage_gap;
  length = is_repeat ? std::min(2 * length, longest_pause) : first_pause;
  // The clock's last digits differ between nodes, which keeps them from all coming back at once.
  end = now + length + now.time_since_epoch() % 1000 * (length.count() * 250);
}

CircuitBreaker::CircuitBreaker(std::string url, Client& client, const Log& log,
                               cache::Statistics& statistics)
    : url_(std::move(url)),
      client_(client),
      log_(log),
      statistics_(statistics),
      prober_(100ms, [this] { return !probe(); }) {}

bool CircuitBreaker::read(const std::function<void()>& work) try {
  if (!is_up_) return false;
  work();
  if (client_.is_dragging()) stop_reading("it keeps taking over a quarter of KJIT_REMOTE_TIMEOUT");
  return true;
} catch (const Cancelled&) {
  return false;
} catch (const Declined& error) {
  stop_writing(error.what());
  return false;
} catch (const std::exception& error) {
  stop_reading(error.what());
  return false;
}

bool CircuitBreaker::write_for_caller(const std::function<void()>& work) {
  return can_write() && read(work);
}

bool CircuitBreaker::write(const std::function<void()>& work) try {
  if (!can_write()) return false;
  work();
  return true;
} catch (const Cancelled&) {
  return false;
} catch (const std::exception& error) {
  stop_writing(error.what());
  return false;
}

bool CircuitBreaker::can_write() const {
  const std::lock_guard lock(mutex_);
  return is_up_ && writes_.is_over();
}

void CircuitBreaker::stop_reading(const char* cause) {
  {
    const std::lock_guard lock(mutex_);
    if (!is_up_.exchange(false)) return;
    reads_.begin();
    statistics_.count(&Stats::remote_faults);
    warn(faults_quiet_until_, concat("the remote cache ", url_, " can't be used for now: ", cause));
  }
  prober_.wake();
}

void CircuitBreaker::stop_writing(const char* cause) {
  const std::lock_guard lock(mutex_);
  if (!is_up_ || !writes_.is_over()) return;
  writes_.begin();
  statistics_.count(&Stats::remote_faults);
  warn(faults_quiet_until_,
       concat("the remote cache ", url_, " takes no uploads for now: ", cause));
}

void CircuitBreaker::note_refusal(const std::string& name, const char* why) {
  const std::lock_guard lock(mutex_);
  if (refused_.size() >= most_refusals_remembered) refused_.clear();
  // An index is only a hint, and shares its entry sets' fate.
  if (!refused_.insert_or_assign(name, concat("was refused: ", why)).second ||
      kind_of(name) == Kind::index)
    return;
  statistics_.count(&Stats::remote_refused);
  warn(refusals_quiet_until_,
       concat("refused ", name.substr(0, 32), " from the remote cache ", url_, ": ", why));
}

void CircuitBreaker::note_failure(const std::string& name, const char* why) {
  const std::lock_guard lock(mutex_);
  if (refused_.size() >= most_refusals_remembered) refused_.clear();
  if (!refused_.insert_or_assign(name, concat("can't be read: ", why)).second) return;
  statistics_.count(&Stats::remote_faults);
  warn(faults_quiet_until_,
       concat("the remote cache ", url_, " fails to send some of its entries: ", why));
}

std::optional<std::string> CircuitBreaker::refusal_of(const Key& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = refused_.lower_bound(key.str());
  if (found == refused_.end() || !found->first.starts_with(key.str())) return std::nullopt;
  return concat("its entry ", key.str(), " in the remote cache ", url_, ' ', found->second);
}

/// Needs the mutex.
void CircuitBreaker::warn(os::Clock::time_point& quiet_until, const std::string& message) {
  const auto now = os::Clock::now();
  if (now < std::exchange(quiet_until, now + outage_gap)) {
    log_.debug(message);
  } else {
    log_.warn(message);
  }
}

/// Returns whether the store is back.
bool CircuitBreaker::probe() {
  if (const std::lock_guard lock(mutex_); is_up_ || !reads_.is_over()) return is_up_;
  try {
    client_.get(std::array{object_name(Kind::trial, {})});
    if (!client_.is_dragging()) {
      log_.info("the remote cache ", url_, " is back");
      return is_up_ = true;
    }
  } catch (const std::exception& error) {
    log_.debug("the remote cache ", url_, " is still out of use: ", error.what());
  }
  const std::lock_guard lock(mutex_);
  reads_.begin();
  return false;
}

}  // namespace kjit::remote
