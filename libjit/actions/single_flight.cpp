#include "actions/single_flight.h"

namespace kjit::actions {
namespace {

using namespace std::chrono_literals;

std::optional<Failure> failure_in(const std::string& note) try {
  return note.empty() ? std::nullopt : std::optional(decode<Failure>(note));
} catch (const Malformed&) {
  return std::nullopt;  // Its writer died, or the disk was full.
}

}  // namespace

SingleFlight::Lock::~Lock() {
  lease_.reset();
  if (!flight_) return;
  const std::lock_guard lock(owner_.mutex_);
  flight_->has_ended = true;
  owner_.flights_.erase(identity_);
  owner_.ended_.notify_all();
}

void SingleFlight::Lock::fail(const Failure& failure) {
  if (lease_) lease_->write_note(encode(failure));
  const std::lock_guard lock(owner_.mutex_);
  if (flight_) flight_->failure = failure;
}

std::unique_ptr<SingleFlight::Lock> SingleFlight::acquire(Name name, Wait wait) {
  return take(name, &wait);
}

std::unique_ptr<SingleFlight::Lock> SingleFlight::try_acquire(Name name) {
  return take(name, nullptr);
}

std::unique_ptr<SingleFlight::Lock> SingleFlight::take(Name name, Wait* wait) {
  std::unique_ptr<Lock> taken(new Lock(*this, name.identity));
  if (take_in_process(*taken, wait) && take_across_processes(*taken, name.across_processes, wait)) {
    return taken;
  }
  if (wait == nullptr) return nullptr;
  wait->report_giving_up();
  return taken;
}

bool SingleFlight::take_in_process(Lock& taken, Wait* wait) {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto [known, is_new] = flights_.try_emplace(taken.identity_, std::make_shared<Flight>());
    const std::shared_ptr<Flight> flight = known->second;
    if (is_new) {
      taken.flight_ = flight;
      return true;
    }
    if (wait == nullptr) return false;
    while (!ended_.wait_for(lock, 20ms, [&] { return flight->has_ended; })) {
      lock.unlock();
      if (!wait->poll()) return false;
      lock.lock();
    }
    if (flight->failure) flight->failure->raise();
  }
}

bool SingleFlight::take_across_processes(Lock& taken, Digest name, Wait* wait) try {
  const std::string dir = database_.folder("locks");
  if (dir.empty()) return true;
  FileLeases::Waiter waiter(leases_, dir + '/' + name.str(),
                            config_.trust_shared_cache ? 0666 : 0600);
  for (os::Backoff backoff;; backoff.sleep()) {
    taken.lease_ = waiter.try_acquire();
    if (taken.lease_) return true;
    if (const auto failure = failure_in(waiter.note());
        failure && failure->identity == taken.identity_) {
      taken.fail(*failure);
      failure->raise();
    }
    if (wait == nullptr || !wait->poll()) return false;
  }
} catch (const os::SystemError& error) {
  log_.debug("going ahead without a lock: ", error.what());
  return true;
}

}  // namespace kjit::actions
