#pragma once

#include <string>

namespace test {

/// Each joins a relative path to a folder: the build tree, the source tree, or the one that
/// scripts/install-test-deps fills.
std::string built(const std::string& path);
std::string source_file(const std::string& path);
std::string downloaded(const std::string& path);

}  // namespace test
