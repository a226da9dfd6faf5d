#pragma once

#include <functional>
#include <string>

namespace test {

/// Starts the test again in a process where no driver has started, and there runs `body` and calls
/// `exit`. No fixture ends in it, so it removes the test's `folder` itself.
void in_new_process(const std::string& folder, const std::function<void()>& body);

}  // namespace test
