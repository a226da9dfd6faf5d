#include "os/home.h"

#include <kjit/error.h>
#include <pwd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "os/environment.h"

namespace kjit::os {

std::string expand_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t slash = std::min(path.find('/'), path.size());
  if (slash == 1) {
    if (const std::string home = home_dir(); !home.empty()) return home + path.substr(slash);
    throw InvalidArgument(concat(
        in_quotes(path), " starts with ~, and this user has no home folder; give the full path"));
  }
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwnam_r(path.substr(1, slash - 1).c_str(), &account, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_dir + path.substr(slash) : path;
}

}  // namespace kjit::os
