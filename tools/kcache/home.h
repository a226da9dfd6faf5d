// The `~` of the paths that kcache opens itself. The library expands those that it is given.
#pragma once

#include <string>

namespace kcache {

/// Replaces a leading `~` or `~USER` with that home folder, if there is one.
std::string expand_home(const std::string& path);

}  // namespace kcache
