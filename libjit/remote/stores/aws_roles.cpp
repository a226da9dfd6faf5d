#include "remote/stores/aws_roles.h"

#include <arpa/inet.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "core/source_text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/home.h"
#include "os/process.h"
#include "remote/stores/s3_xml.h"
#include "remote/stores/url.h"

namespace kjit::remote {
namespace {

/// Where ECS's agent listens. EKS's has the other two.
constexpr std::string_view ecs_agent = "169.254.170.2";
constexpr std::array<std::string_view, 3> container_agents{ecs_agent, "169.254.170.23",
                                                           "[fd00:ec2::23]"};

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (::inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/// `field` gives the text of each field by AWS's name for it.
RoleCredentials credentials_from(const auto& field, const char* token_field) {
  RoleCredentials role{{field("AccessKeyId"), field("SecretAccessKey"), field(token_field)}, {}};
  if (role.credentials.key_id.empty() || role.credentials.secret.empty()) {
    throw CacheError("its answer lacks AccessKeyId or SecretAccessKey");
  }
  role.credentials.check();
  if (const std::string expiry = field("Expiration"); !expiry.empty()) {
    role.expiry = parse_timestamp(expiry);
    if (!role.expiry) throw CacheError("its Expiration is not a time such as 2030-01-31T23:59:00Z");
  }
  return role;
}

nlohmann::json json_object(const std::string& text) {
  nlohmann::json object = nlohmann::json::parse(text, nullptr, false);
  if (!object.is_object()) throw CacheError("its answer is not a JSON object");
  return object;
}

RoleCredentials credentials_in(const nlohmann::json& object, const char* token_field) {
  return credentials_from(
      [&](const char* name) {
        const auto value = object.find(name);
        return value != object.end() && value->is_string() ? value->get<std::string>() : "";
      },
      token_field);
}

/// It is read each time, since whoever wrote it replaces it before it expires.
std::string read_token(const std::string& path, const char* variable) try {
  return std::string(trim(normalize_source(os::read_user_file(path, 1 << 20), path)));
} catch (const InvalidArgument& error) {
  // The token itself may stand in the variable by mistake.
  throw CacheError(replace_all(error.what(), in_quotes(path), variable));
}

std::string answer_to(const HttpRequest& request, const TlsFiles& tls, Deadline& deadline) {
  HttpReply reply = std::move(HttpClient(tls).send({&request, 1}, deadline).at(0));
  if (reply.status == 200) return std::move(reply.body);
  if (reply.status == 0) throw CacheError(reply.fault);
  const std::string code = xml_error_code(reply.body);
  throw CacheError(code.empty() ? concat("HTTP status ", reply.status) : "it says " + code);
}

RoleCredentials from_web_identity(const AwsSettings& aws, Deadline& deadline) {
  const AwsRole& role = aws.role;
  if (role.arn.empty()) throw CacheError("AWS_ROLE_ARN is not set");
  const std::string session =
      role.session_name.empty() ? "kjit-" + random_digest().str() : role.session_name;
  const std::string form = concat(
      "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=", percent_encode(role.arn),
      "&RoleSessionName=", percent_encode(session), "&WebIdentityToken=",
      percent_encode(read_token(role.token_file, "AWS_WEB_IDENTITY_TOKEN_FILE")));
  const std::string xml = answer_to({.method = "POST",
                                     .url = aws.service_url("sts", role.sts_endpoint).str() + '/',
                                     .body = form,
                                     .content_type = "application/x-www-form-urlencoded"},
                                    {aws.ca_file}, deadline);
  return credentials_from([&](const char* name) { return std::string(trim(xml_text(xml, name))); },
                          "SessionToken");
}

// What the program prints on stderr is never shown, since it may hold a secret.
RoleCredentials from_process(const AwsSettings& aws, Deadline& deadline) {
  std::vector<std::string> command = split_command(aws.role.process);
  command[0] = os::find_program(os::expand_home(command[0]));
  if (command[0].empty()) throw CacheError("its program was not found, or can't be run");
  std::vector<std::string> variables = os::environment();
  std::erase_if(variables, [](const std::string& one) {
    return one.starts_with("KJIT_") || one.starts_with("LD_AUDIT=");
  });
  const os::Finished finished = os::run_program(command, variables, [&] { deadline.next_wait(); });
  if (finished.status != 0) {
    throw CacheError(concat("it ended with status ", finished.status, "; run it to see why"));
  }
  const nlohmann::json object = json_object(finished.out);
  if (!object.contains("Version") || object["Version"] != 1) {
    throw CacheError("its answer's Version is not 1");
  }
  return credentials_in(object, "SessionToken");
}

RoleCredentials from_container(const AwsSettings& aws, Deadline& deadline) {
  const AwsRole& role = aws.role;
  HttpRequest request{.url = container_url(role), .may_use_proxy = false};
  const std::string token =
      role.container_token_file.empty()
          ? role.container_token
          : read_token(role.container_token_file, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  if (token.find_first_of("\r\n") != token.npos) throw CacheError("its token has several lines");
  if (!token.empty()) request.headers.push_back("Authorization: " + token);
  return credentials_in(json_object(answer_to(request, {aws.ca_file}, deadline)), "Token");
}

}  // namespace

RoleCredentials fetch_role_credentials(const AwsSettings& aws, Deadline& deadline) {
  const auto ask = [&](const auto& source, const char* name) {
    try {
      return source(aws, deadline);
    } catch (const Cancelled&) {
      throw;
    } catch (const TimedOut&) {
      throw TimedOut(concat(name, " gave no credentials in time; raise KJIT_REMOTE_TIMEOUT"));
    } catch (const Error& error) {
      throw CacheError(concat(name, " gave no credentials: ", error.what()));
    }
  };
  if (!aws.role.token_file.empty()) return ask(from_web_identity, "STS");
  if (!aws.role.process.empty()) return ask(from_process, "credential_process");
  return ask(from_container, "the container's endpoint");
}

std::string container_url(const AwsRole& role) {
  if (!role.container_path.empty()) {
    if (!role.container_path.starts_with('/')) {
      throw InvalidArgument("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must start with a slash");
    }
    return concat("http://", ecs_agent, role.container_path);
  }
  const std::string& text = role.container_uri;
  const std::size_t path = std::min(text.find_first_of("/?#", text.find("://") + 3), text.size());
  const Url origin = Url::parse(text.substr(0, path));
  const std::string host = lower(origin.host);
  const bool is_agent = is_loopback(host) || std::ranges::count(container_agents, host) > 0;
  const bool is_link_local = host.starts_with("169.254.") || host.starts_with("[fd00:ec2:");
  if (origin.scheme == "http" ? is_agent
                              : origin.scheme == "https" && (is_agent || !is_link_local)) {
    return origin.str() + text.substr(path);
  }
  throw InvalidArgument(
      "AWS_CONTAINER_CREDENTIALS_FULL_URI must name loopback, the agent of ECS or EKS, or a server "
      "with https");
}

std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const std::string_view next = command.substr(i + 1, 1);
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (c == '\\' && !next.empty() &&
               (quote == 0 || (quote == '"' && contains("\"\\", next)))) {
      words.back() += command[++i];
    } else {
      words.back() += c;
    }
  }
  if (quote != 0 || words.empty()) throw InvalidArgument("its command has a quote that never ends");
  return words;
}

std::optional<std::chrono::system_clock::time_point> parse_timestamp(const std::string& text) {
  std::tm parts{};
  const std::string local = replace_all(text, " ", "T").substr(0, 19);
  if (::strptime(local.c_str(), "%Y-%m-%dT%T", &parts) == nullptr) return std::nullopt;
  const std::string zone =
      text.substr(std::min(text.find_first_not_of(".0123456789", 19), text.size()));
  std::tm offset{};
  if (!zone.empty() && zone != "UTC" && ::strptime(zone.c_str(), "%z", &offset) == nullptr) {
    return std::nullopt;
  }
  parts.tm_year = std::min(parts.tm_year, 300);  // The clock ends in 2262.
  return std::chrono::system_clock::from_time_t(std::max(::timegm(&parts), 0L) - offset.tm_gmtoff);
}

}  // namespace kjit::remote
