// AWS's credentials and settings, and its signatures on requests to S3.
#pragma once

#include <chrono>
#include <string>

#include "remote/stores/http_client.h"
#include "remote/stores/url.h"

namespace kjit::remote {

struct AwsCredentials {
  /// Throws InvalidArgument unless they can stand in a request's headers.
  void check() const;
  friend bool operator==(const AwsCredentials&, const AwsCredentials&) = default;

  std::string key_id;  ///< Empty for anonymous requests.
  std::string secret;
  std::string token;
};

/// Where a role's temporary credentials come from.
struct AwsRole {
  /// A web identity, which STS takes in exchange.
  std::string token_file{};
  std::string arn{};
  std::string session_name{};
  std::string sts_endpoint{};

  std::string process{};

  std::string container_path{};
  std::string container_uri{};
  std::string container_token{};
  std::string container_token_file{};
};

/// What AWS's own tools take from variables and files.
struct AwsSettings {
  static AwsSettings from_environment();
  /// With the gaps filled from the profile. Throws InvalidArgument, which quotes no value.
  AwsSettings with_files() const;

  /// Keys go before a role.
  bool uses_role() const;
  /// AWS's own for the region, unless `custom` names another. These two throw InvalidArgument.
  Url service_url(std::string_view service, const std::string& custom) const;
  Url bucket_url(const std::string& bucket) const;

  AwsCredentials credentials;
  std::string region;
  std::string endpoint;
  std::string ca_file;

  std::string profile;
  std::string credentials_file;
  std::string config_file;

  std::string addressing_style{};
  AwsRole role{};
};

/// Signs a request with all its headers, by Signature Version 4 for S3. Its URL must be in
/// canonical form: escaped, and with its query sorted. libcurl can sign too, but older versions
/// leave out a header that S3 requires.
void sign(HttpRequest& request, const AwsCredentials& credentials, const std::string& region,
          std::chrono::system_clock::time_point time);

}  // namespace kjit::remote
