// The `~` of paths that no shell has seen, such as those in a Dockerfile, a YAML file or a program.
#pragma once

#include <string>

namespace kjit::os {

/// Replaces a leading `~` or `~USER` with that home folder. As in a shell, `~NAME` stays if there
/// is no such user. Throws InvalidArgument for a `~` if this user has no home.
std::string expand_home(const std::string& path);

}  // namespace kjit::os
