// AWS's credentials and settings, and its signatures on requests to S3.
#pragma once

#include <chrono>
#include <string>

#include "remote/stores/http_client.h"

namespace kjit::remote {

struct AwsCredentials {
  std::string key_id;  ///< Empty for anonymous requests.
  std::string secret;
  std::string token;
};

/// What AWS's own tools take from variables and files. No metadata service is ever asked.
struct AwsSettings {
  static AwsSettings from_environment();
  /// With the gaps filled from the profile. Throws InvalidArgument, which quotes no value.
  AwsSettings with_files() const;

  AwsCredentials credentials;
  std::string region;
  std::string endpoint;
  std::string ca_file;

  std::string profile;
  std::string credentials_file;
  std::string config_file;
};

/// Gives a request that has no headers those of Signature Version 4 for S3. Its URL must be in
/// canonical form: escaped, and with its query sorted. libcurl can sign too, but older versions
/// leave out a header that S3 requires.
void sign(HttpRequest& request, const AwsCredentials& credentials, const std::string& region,
          std::chrono::system_clock::time_point time);

}  // namespace kjit::remote
