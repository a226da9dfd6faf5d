#include "remote/stores/url.h"

#include <kjit/error.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "os/home.h"

namespace kjit::remote {
namespace {

bool consists_of(std::string_view text, std::string_view besides_words) {
  return std::ranges::all_of(
      text, [&](char c) { return is_word_character(c) || contains(besides_words, {&c, 1}); });
}

std::string percent_decode(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
        throw InvalidArgument("the URL has a % that starts no escape; write it as %25");
      }
      i += 2;
    }
    if (byte < ' ' || byte == 0x7f) throw InvalidArgument("the URL has a control character");
    out += static_cast<char>(byte);
  }
  return out;
}

void read_credentials(std::string_view text, Url& url) {
  if (contains(text, "/")) {
    throw InvalidArgument(
        "the URL has a / before its @; write / in a password as %2F, and @ in a path as %40");
  }
  const std::size_t colon = text.find(':');
  url.user = percent_decode(text.substr(0, colon));
  if (colon != text.npos) url.password = percent_decode(text.substr(colon + 1));
}

Url::Server read_server(std::string_view text) {
  const bool is_ipv6 = text.starts_with('[');
  const std::size_t colon = text.find(':', is_ipv6 ? text.find(']') : 0);
  const std::string host(text.substr(0, colon));
  if (is_ipv6 ? !host.ends_with(']') || !consists_of(host, "[:.]") : !consists_of(host, ".-")) {
    throw InvalidArgument("the URL's host is neither a name nor an address");
  }
  if (colon == text.npos) return {host};
  const unsigned port = to_number<unsigned>(text.substr(colon + 1)).value_or(0);
  if (port == 0 || port > 65535) {
    throw InvalidArgument("the URL's port is not a number from 1 to 65535");
  }
  return {host, port};
}

void read_authority(std::string_view text, Url& url) {
  const auto parts = url.scheme.starts_with("redis") ? split(text, ',') : std::vector{text};
  const Url::Server first = read_server(parts[0]);
  url.host = first.host;
  url.port = first.port;
  for (std::size_t i = 1; i < parts.size(); ++i)
    url.more_servers.push_back(read_server(trim(parts[i])));
}

}  // namespace

Url Url::parse(std::string_view text) {
  text = trim(text);
  const std::size_t scheme_end = text.find("://");
  if (scheme_end == text.npos || !consists_of(text.substr(0, scheme_end), "+")) {
    throw InvalidArgument("it is not a URL such as redis://HOST, s3://BUCKET or file:///FOLDER");
  }
  Url url{.scheme = lower(text.substr(0, scheme_end))};
  text.remove_prefix(scheme_end + 3);

  if (const std::size_t at = text.rfind('@'); at != text.npos && url.scheme != "file") {
    read_credentials(text.substr(0, at), url);
    text.remove_prefix(at + 1);
  }
  if (text.find_first_of("?#") != text.npos) {
    throw InvalidArgument("the URL can have no query or fragment; write ? as %3F, and # as %23");
  }
  const bool is_in_home = url.scheme == "file" && text.starts_with('~');
  const std::size_t slash = is_in_home ? 0 : std::min(text.find('/'), text.size());
  read_authority(text.substr(0, slash), url);
  url.path = os::expand_home(percent_decode(text.substr(slash)));
  if (url.path.starts_with('~')) throw InvalidArgument("the URL's ~ names no user's home folder");
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

std::vector<Url::Server> Url::servers() const {
  std::vector<Server> all{{host, port}};
  all.insert(all.end(), more_servers.begin(), more_servers.end());
  return all;
}

std::string Url::authority() const {
  return join(servers(), ",", [](const Server& server) {
    return server.port != 0 ? concat(server.host, ':', server.port) : server.host;
  });
}

std::string Url::str() const {
  return concat(scheme, "://", authority(), percent_encode(path, "/"));
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (consists_of({&c, 1}, "-.~") || contains(kept, {&c, 1})) {
      out += c;
    } else {
      out += {'%', digits[byte >> 4], digits[byte & 15]};
    }
  }
  return out;
}

}  // namespace kjit::remote
