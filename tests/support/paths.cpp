#include "support/paths.h"

#include "os/environment.h"
#include "os/files.h"
#include "os/shared_library.h"

namespace test {

using namespace kjit::os;

std::string built(const std::string& path) {
  return parent_dir(parent_dir(executable_path())) + '/' + path;
}

std::string source_file(const std::string& path) {
  // A build for another machine carries the files that it needs.
  return is_dir(built("tests/kernels")) ? built(path) : KJIT_SOURCE_DIR "/" + path;
}

std::string downloaded(const std::string& path) {
  const std::string dir = variable("KJIT_DEV_DIR");
  return (dir.empty() ? home_dir() + "/.cache/kjit-dev" : dir) + '/' + path;
}

bool is_left_out(const std::string& download) {
  return !exists(downloaded(download)) && variable("CI").empty();
}

}  // namespace test
