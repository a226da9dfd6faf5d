// Runs the user's command so that, to a shell or a scheduler, kcache looks like that command.
#pragma once

#include <string>
#include <vector>

namespace kcache {

/// Replaces this process. If that fails, it says why, and exits as a shell would.
[[noreturn]] void become(const std::vector<std::string>& command);

/// Runs the command, passes signals on to it, and returns its status as `waitpid` gives it.
int supervise(const std::vector<std::string>& command);

/// Returns the command's exit code, or dies of the signal that the command died of.
int end_like(int status);

}  // namespace kcache
