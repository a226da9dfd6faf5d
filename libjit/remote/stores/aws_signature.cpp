#include <array>
#include <ctime>
#include <map>

#include "crypto/primitives.h"
#include "remote/stores/aws.h"

namespace kjit::remote {
namespace {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) text += {digits[(c >> 4) & 15], digits[c & 15]};
  return text;
}

std::string timestamp_of(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", ::gmtime_r(&seconds, &parts));
  return text.data();
}

}  // namespace

void sign(HttpRequest& request, const AwsCredentials& credentials, const std::string& region,
          std::chrono::system_clock::time_point time) {
  const std::string_view rest = std::string_view(request.url).substr(request.url.find("://") + 3);
  const std::size_t path_start = rest.find('/');
  const std::size_t path_end = rest.find('?');
  const std::string_view path = rest.substr(path_start, path_end - path_start);
  const std::string_view query = path_end != rest.npos ? rest.substr(path_end + 1) : "";

  const std::string timestamp = timestamp_of(time);
  const std::string payload = to_hex(crypto::sha256(request.body));
  request.headers.insert(request.headers.end(),
                         {concat("host:", rest.substr(0, path_start)),
                          "x-amz-content-sha256:" + payload, "x-amz-date:" + timestamp});
  if (!credentials.token.empty())
    request.headers.push_back("x-amz-security-token:" + credentials.token);
  std::map<std::string, std::string> headers;
  if (request.has_body()) headers["content-type"] = request.content_type;
  for (const std::string_view line : request.headers) {
    headers[lower(line.substr(0, line.find(':')))] = trim(line.substr(line.find(':') + 1));
  }
  const std::string names = join(headers, ";", [](const auto& header) { return header.first; });
  const std::string lines =
      join(headers, "", [](const auto& one) { return concat(one.first, ':', one.second, '\n'); });

  const std::string canonical =
      concat(request.method, '\n', path, '\n', query, '\n', lines, '\n', names, '\n', payload);
  const std::string scope = concat(timestamp.substr(0, 8), '/', region, "/s3/aws4_request");
  std::string key = "AWS4" + credentials.secret;
  for (const std::string_view step : split(scope, '/')) key = crypto::hmac_sha256(key, step);
  const std::string signature =
      crypto::hmac_sha256(key, concat("AWS4-HMAC-SHA256\n", timestamp, '\n', scope, '\n',
                                      to_hex(crypto::sha256(canonical))));
  request.headers.push_back(
      concat("Authorization: AWS4-HMAC-SHA256 Credential=", credentials.key_id, '/', scope,
             ", SignedHeaders=", names, ", Signature=", to_hex(signature)));
}

}  // namespace kjit::remote
