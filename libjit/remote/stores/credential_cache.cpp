#include "remote/stores/credential_cache.h"

#include "remote/stores/aws_roles.h"

namespace kjit::remote {
namespace {

/// In time-outs, for a node that has no credentials. A program may be slow to start.
constexpr int wait_for_credentials = 5;

/// When half of what is left has passed, but not before the last five minutes.
auto renewal_before(std::chrono::system_clock::time_point expiry) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::system_clock::now();
  return std::max({now + 1s, now + (expiry - now) / 2, expiry - 5min});
}

}  // namespace

AwsCredentials CredentialCache::get(const AwsSettings& aws, Deadline& deadline) {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) {
    lock.lock();
    deadline.restart();
  }
  if (const Time now = Time::clock::now(); now >= next_renewal_) {
    if (now >= expiry_) credentials_.reset();
    renew(aws, deadline.times(credentials_ ? 1 : wait_for_credentials));
    deadline.restart();
  }
  if (!credentials_) std::rethrow_exception(error_);
  return *credentials_;
}

void CredentialCache::renew(const AwsSettings& aws, Deadline limit) {
  try {
    RoleCredentials fresh = fetch_role_credentials(aws, limit);
    credentials_ = std::move(fresh.credentials);
    expiry_ = fresh.expiry.value_or(Time::max());
  } catch (const Error&) {
    error_ = std::current_exception();
  }
  next_renewal_ = renewal_before(credentials_ ? expiry_ : Time{});
}

void CredentialCache::discard(const AwsCredentials& refused) {
  const std::lock_guard lock(mutex_);
  if (credentials_ == refused) expiry_ = next_renewal_ = {};
}

}  // namespace kjit::remote
