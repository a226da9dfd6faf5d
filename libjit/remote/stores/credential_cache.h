// Keeps a role's credentials for all the connections of an engine, and renews them.
#pragma once

#include <exception>
#include <mutex>
#include <optional>

#include "remote/stores/aws.h"

namespace kjit::remote {

/// Safe to share between threads. One asks the source, and the others use its answer.
class CredentialCache {
 public:
  /// Asks again some minutes before they expire, and goes on with the old ones if that fails. The
  /// time that this takes is not the store's, so it restarts the deadline. Throws Error.
  AwsCredentials get(const AwsSettings& aws, Deadline& deadline);
  /// For those that the store no longer takes.
  void discard(const AwsCredentials& refused);

 private:
  using Time = std::chrono::system_clock::time_point;
  void renew(const AwsSettings& aws, Deadline limit);

  std::mutex mutex_;
  std::optional<AwsCredentials> credentials_;
  std::exception_ptr error_;  // The last renewal's.
  Time expiry_{};
  Time next_renewal_{};
};

}  // namespace kjit::remote
