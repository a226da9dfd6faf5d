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
  const std::string text = normalize_source(os::read_user_file(path, 1 << 20), path);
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

/// These go into a request's headers.
void check_one_word(std::string_view value, std::string_view name) {
  const auto is_foreign = [](char c) { return c <= ' ' || c > '~' || c == '"' || c == '\''; };
  if (std::ranges::any_of(value, is_foreign)) {
    throw InvalidArgument(concat("the AWS ", name, " has a space, a quote or a foreign character"));
  }
}

}  // namespace

AwsSettings AwsSettings::from_environment() {
  const std::string folder = os::home_dir() + "/.aws";
  return {.credentials = {first_set({"AWS_ACCESS_KEY_ID"}), first_set({"AWS_SECRET_ACCESS_KEY"}),
                          first_set({"AWS_SESSION_TOKEN"})},
          .region = first_set({"AWS_REGION", "AWS_DEFAULT_REGION"}),
          .endpoint = first_set({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
          .ca_file = first_set({"AWS_CA_BUNDLE"}),
          .profile = first_set({"AWS_PROFILE"}, "default"),
          .credentials_file = first_set({"AWS_SHARED_CREDENTIALS_FILE"}, folder + "/credentials"),
          .config_file = first_set({"AWS_CONFIG_FILE"}, folder + "/config")};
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
  auto& [key_id, secret, token] = filled.credentials;
  if (key_id.empty() && secret.empty()) {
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

  if (key_id.empty() != secret.empty()) {
    throw InvalidArgument("AWS credentials need both an access key id and a secret access key");
  }
  check_one_word(key_id, "access key id");
  check_one_word(secret, "secret access key");
  check_one_word(token, "session token");
  if (!is_identifier("_" + replace_all(filled.region, "-", ""))) {
    throw InvalidArgument("the AWS region is not a name such as eu-west-1");
  }
  return filled;
}

}  // namespace kjit::remote
