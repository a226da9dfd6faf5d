#pragma once

#include <string>

namespace test {

/// Each joins a relative path to a folder: the build tree, the source tree, or the one that
/// scripts/install-test-deps fills.
std::string built(const std::string& path);
std::string source_file(const std::string& path);
std::string downloaded(const std::string& path);

/// Whether a test may go without a download that not every system offers. CI must have them all.
bool is_left_out(const std::string& download);

}  // namespace test
