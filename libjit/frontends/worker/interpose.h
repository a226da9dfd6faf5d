#pragma once

#include <optional>
#include <string_view>

// Compilers can't list the files that they read, or failed to find. A worker's executable defines
// the C library's file functions itself, so it sees every look-up and decides its answer.
namespace kjit::frontends {

class PathRedirector {
 public:
  virtual ~PathRedirector() = default;
  /// Nothing lets the call through. -1 says that there is no such file. Otherwise the call goes
  /// to this open file.
  virtual std::optional<int> redirect(std::string_view path) = 0;
};

/// While one is installed, the clock also stands at 1970, for `__DATE__` and `__TIME__`.
void install_redirector(PathRedirector* redirector);

}  // namespace kjit::frontends
