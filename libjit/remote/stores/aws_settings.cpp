#include <algorithm>
#include <map>
#include <optional>

#include "core/source_text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "remote/stores/aws.h"

namespace kjit::remote {
namespace {

/// A nested setting, such as `endpoint_url` indented under `s3 =`, is named `s3.endpoint_url`.
using Section = std::map<std::string, std::string>;

std::string first_set(std::initializer_list<const char*> variables, std::string fallback = "") {
  for (const char* name : variables) {
    if (const std::string value(trim(os::variable(name))); !value.empty()) return value;
  }
  return fallback;
}

/// The words of a heading such as `[ profile "dev" ]`, with one space between them.
std::string heading_of(std::string_view line) {
  const std::string inside = replace_all(line.substr(1, line.find(']') - 1), "\"", "");
  auto words = split(inside, ' ');
  std::erase(words, "");
  return join(words, " ");
}

/// Nothing if the file or the section is missing.
std::optional<Section> read_section(const std::string& path, const std::string& heading) {
  if (os::real_path(os::expand_home(path)).empty()) return std::nullopt;
  // Text that was copied from a web page has no-break spaces.
  const std::string text =
      replace_all(normalize_source(os::read_user_file(path, 1 << 20), path), "\xc2\xa0", " ");
  std::optional<Section> section;
  bool is_inside = false;
  std::string parent;
  std::size_t parent_indent = 0;
  std::size_t number = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    ++number;
    const std::string_view line = trim(whole_line);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '[') {
      is_inside = heading_of(line) == heading || heading_of(line) == "profile " + heading;
      if (is_inside && !section) section.emplace();
      parent.clear();
      continue;
    }
    if (!is_inside) continue;
    const std::size_t equals = line.find_first_of("=:");
    if (equals == line.npos) {
      throw InvalidArgument(
          concat("line ", number, " of ", in_quotes(path), " is not NAME = VALUE"));
    }
    const std::string name = lower(trim(line.substr(0, equals)));
    const std::string_view value = trim(line.substr(equals + 1));
    if (const std::size_t indent = whole_line.find_first_not_of(" \t");
        parent.empty() || indent <= parent_indent) {
      parent = value.empty() ? name + '.' : "";
      parent_indent = indent;
      (*section)[name] = value;
    } else {
      (*section)[parent + name] = value;
    }
  }
  return section;
}

void check_one_word(std::string_view value, std::string_view name) {
  const auto is_foreign = [](char c) { return c <= ' ' || c > '~' || c == '"' || c == '\''; };
  if (std::ranges::any_of(value, is_foreign)) {
    throw InvalidArgument(concat("the AWS ", name, " has a space, a quote or a foreign character"));
  }
}

}  // namespace

void AwsCredentials::check() const {
  if (key_id.empty() != secret.empty()) {
    throw InvalidArgument("AWS credentials need both an access key id and a secret access key");
  }
  check_one_word(key_id, "access key id");
  check_one_word(secret, "secret access key");
  check_one_word(token, "session token");
}

AwsSettings AwsSettings::from_environment() {
  const std::string folder = os::home_dir() + "/.aws";
  return {.credentials = {first_set({"AWS_ACCESS_KEY_ID"}), first_set({"AWS_SECRET_ACCESS_KEY"}),
                          first_set({"AWS_SESSION_TOKEN"})},
          .region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}),
          .endpoint = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
          .ca_file = first_set({"AWS_CA_BUNDLE"}),
          .profile = first_set({"AWS_PROFILE"}, "default"),
          .credentials_file = first_set({"AWS_SHARED_CREDENTIALS_FILE"}, folder + "/credentials"),
          .config_file = first_set({"AWS_CONFIG_FILE"}, folder + "/config"),
          .addressing_style = first_set({"KJIT_REMOTE_ADDRESSING_STYLE"}),
          .role = {.token_file = first_set({"AWS_WEB_IDENTITY_TOKEN_FILE"}),
                   .arn = first_set({"AWS_ROLE_ARN"}),
                   .session_name = first_set({"AWS_ROLE_SESSION_NAME"}),
                   .sts_endpoint = first_set({"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"}),
                   .container_path = first_set({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"}),
                   .container_uri = first_set({"AWS_CONTAINER_CREDENTIALS_FULL_URI"}),
                   .container_token = first_set({"AWS_CONTAINER_AUTHORIZATION_TOKEN"}),
                   .container_token_file = first_set({"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"})}};
}

AwsSettings AwsSettings::with_files() const {
  const auto secrets = read_section(credentials_file, profile);
  const auto others = read_section(config_file, profile);
  if (!secrets && !others && profile != "default") {
    // Any of the three may hold credentials by mistake, so none is quoted.
    throw InvalidArgument(
        "the profile that AWS_PROFILE names is in neither AWS_SHARED_CREDENTIALS_FILE nor "
        "AWS_CONFIG_FILE, which are ~/.aws/credentials and ~/.aws/config by default");
  }
  Section values = secrets.value_or(Section{});
  values.merge(others.value_or(Section{}));

  AwsSettings filled = *this;
  if (credentials.key_id.empty() && credentials.secret.empty()) {
    filled.credentials = {values["aws_access_key_id"], values["aws_secret_access_key"],
                          values["aws_session_token"]};
  }
  const auto fill = [](std::string& setting, const std::string& value) {
    if (setting.empty()) setting = value;
  };
  fill(filled.region, values["region"]);
  fill(filled.region, "us-east-1");
  fill(filled.endpoint, values["s3.endpoint_url"]);
  fill(filled.endpoint, values["endpoint_url"]);
  fill(filled.ca_file, values["ca_bundle"]);
  filled.ca_file = os::expand_home(filled.ca_file);
  fill(filled.addressing_style, values["s3.addressing_style"]);
  fill(filled.role.token_file, values["web_identity_token_file"]);
  fill(filled.role.arn, values["role_arn"]);
  fill(filled.role.session_name, values["role_session_name"]);
  fill(filled.role.sts_endpoint, values["endpoint_url"]);
  fill(filled.role.process, values["credential_process"]);

  filled.credentials.check();
  if (!is_identifier("_" + replace_all(filled.region, "-", ""))) {
    throw InvalidArgument("the AWS region is not a name such as eu-west-1");
  }
  return filled;
}

bool AwsSettings::uses_role() const {
  return credentials.key_id.empty() &&
         !concat(role.token_file, role.process, role.container_path, role.container_uri).empty();
}

Url AwsSettings::service_url(std::string_view service, const std::string& custom) const {
  if (custom.empty()) {
    return {.scheme = "https",
            .host = concat(service, '.', region, ".amazonaws.com",
                           region.starts_with("cn-") ? ".cn" : "")};
  }
  if (!lower(custom).starts_with("http://") && !lower(custom).starts_with("https://")) {
    throw InvalidArgument("the AWS endpoint must start with http:// or https://");
  }
  return Url::parse(custom);
}

// AWS wants the bucket in the host's name, unless it has a dot, which no certificate would match.
// Most other endpoints take it in the path.
Url AwsSettings::bucket_url(const std::string& bucket) const {
  const std::string style = addressing_style.empty() ? "auto" : lower(addressing_style);
  if (style != "auto" && style != "virtual" && style != "path") {
    throw InvalidArgument("S3's addressing style is not one of auto, virtual, path");
  }
  Url url = service_url("s3", endpoint);
  if (style == "path" || (style == "auto" && (!endpoint.empty() || contains(bucket, ".")))) {
    url.path += '/' + bucket;
  } else if (url.host.starts_with('[') ||
             url.host.find_first_not_of(".0123456789") == url.host.npos) {
    throw InvalidArgument("virtual addressing needs an endpoint with a name, and not an address");
  } else {
    url.host = concat(bucket, '.', url.host);
  }
  return url;
}

}  // namespace kjit::remote
