#include "engine/claims.h"

namespace kjit::engine {
namespace {

using namespace std::chrono_literals;

std::optional<Failure> failure_in(const std::string& note) try {
  return note.empty() ? std::nullopt : std::optional(decode<Failure>(note));
} catch (const Malformed&) {
  return std::nullopt;  // Its writer died, or the disk was full.
}

}  // namespace

Claims::Claim::~Claim() {
  lease_.reset();
  if (!flight_) return;
  const std::lock_guard lock(claims_.mutex_);
  flight_->has_ended = true;
  claims_.flights_.erase(name_);
  claims_.ended_.notify_all();
}

void Claims::Claim::fail(const Failure& failure) {
  if (lease_) lease_->write_note(encode(failure));
  const std::lock_guard lock(claims_.mutex_);
  if (flight_) flight_->failure = failure;
}

std::unique_ptr<Claims::Claim> Claims::acquire(const Query& query, Caller caller) {
  Wait wait(log_, config_.wait_timeout, caller,
            [&] { return "another thread or process to compile " + query.request.str(); });
  return take(query, &wait);
}

std::unique_ptr<Claims::Claim> Claims::try_acquire(const Query& query) {
  return take(query, nullptr);
}

std::unique_ptr<Claims::Claim> Claims::take(const Query& query, Wait* wait) {
  const Digest name =
      Hasher("claim").add("key", query.key).add("request", query.identity()).finish();
  std::unique_ptr<Claim> claim(new Claim(*this, name));
  if (take_in_process(*claim, wait) && take_across_processes(*claim, query, wait)) return claim;
  if (wait == nullptr) return nullptr;
  wait->report_giving_up();
  return claim;
}

bool Claims::take_in_process(Claim& claim, Wait* wait) {
  std::unique_lock lock(mutex_);
  while (true) {
    const auto [place, is_new] = flights_.try_emplace(claim.name_, std::make_shared<Flight>());
    const std::shared_ptr<Flight> flight = place->second;
    if (is_new) {
      claim.flight_ = flight;
      return true;
    }
    if (wait == nullptr) return false;
    while (!ended_.wait_for(lock, 20ms, [&] { return flight->has_ended; })) {
      lock.unlock();
      if (!wait->goes_on()) return false;
      lock.lock();
    }
    if (flight->failure) flight->failure->raise();
  }
}

bool Claims::take_across_processes(Claim& claim, const Query& query, Wait* wait) try {
  auto bid = leases_.bid_in_cache(
      Hasher("lease").add("key", query.key).add("by", query.toolchain->identity).finish());
  if (!bid) return true;
  for (os::Backoff backoff;; backoff.sleep()) {
    claim.lease_ = bid->attempt();
    if (claim.lease_) return true;
    if (const auto failure = failure_in(bid->note());
        failure && failure->identity == query.identity()) {
      claim.fail(*failure);
      failure->raise();
    }
    if (wait == nullptr || !wait->goes_on()) return false;
  }
} catch (const os::SystemError& error) {
  log_.debug("compiling without a lock: ", error.what());
  return true;
}

}  // namespace kjit::engine
