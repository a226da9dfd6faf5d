// Parses the URL of a remote store.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kjit::remote {

/// `scheme://[user[:password]@]host[:port][/path]`, with its escapes decoded. Redis's may list
/// several servers, with commas between them.
struct Url {
  /// Throws InvalidArgument. The message never quotes the text, which may hold a password.
  static Url parse(std::string_view text);

  struct Server {
    std::string host;
    unsigned port = 0;
  };
  std::vector<Server> servers() const;
  /// With a port only if one was given.
  std::string authority() const;
  /// Without the user and password, and so fit for messages.
  std::string str() const;

  std::string scheme;
  std::string user;
  std::string password;
  std::string host;  ///< An IPv6 address keeps its brackets.
  unsigned port = 0;
  std::string path;  ///< Empty, or a slash first and none last.
  std::vector<Server> more_servers{};
};

/// Escapes all but letters, digits, `-._~` and the characters in `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");

}  // namespace kjit::remote
