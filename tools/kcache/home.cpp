#include "home.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace kcache {

std::string expand_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t slash = std::min(path.find('/'), path.size());
  const std::string user = path.substr(1, slash - 1);
  if (const char* home = std::getenv("HOME"); user.empty() && home != nullptr && *home != '\0') {
    return home + path.substr(slash);
  }
  const passwd* account = user.empty() ? ::getpwuid(::geteuid()) : ::getpwnam(user.c_str());
  return account != nullptr ? account->pw_dir + path.substr(slash) : path;
}

}  // namespace kcache
