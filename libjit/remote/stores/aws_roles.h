// The places that give a role's temporary credentials. An instance's metadata service is not one.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/stores/aws.h"

namespace kjit::remote {

struct RoleCredentials {
  AwsCredentials credentials;
  std::optional<std::chrono::system_clock::time_point> expiry;
};

/// Asks the first source that the settings name. Throws Error, whose message holds no secret.
RoleCredentials fetch_role_credentials(const AwsSettings& aws, Deadline& deadline);

/// The URL of the container's credentials. Throws InvalidArgument for one that kjit won't ask.
std::string container_url(const AwsRole& role);

/// Splits a command by its spaces, quotes and backslashes, and expands nothing. Throws
/// InvalidArgument.
std::vector<std::string> split_command(std::string_view command);

/// Reads a time such as `2030-01-31T23:59:00.5+01:00`.
std::optional<std::chrono::system_clock::time_point> parse_timestamp(const std::string& text);

}  // namespace kjit::remote
