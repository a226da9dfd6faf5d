// Compilers can't list the files that they read, or failed to find. A worker's executable defines
// the C library's file functions itself, so it sees every look-up and decides its answer.
#pragma once

#include <cstdint>
#include <string_view>

namespace kjit::frontends {

enum class FileUse { status, read, write };

/// What a compiler finds at a path.
struct Found {
  enum class Kind {
    real,  ///< The call goes to the system.
    nothing,
    /// One that can't be opened. Compilers then ask for the whole name of a header instead of
    /// stopping at a missing folder, and they skip a folder where they want a file.
    folder,
    file,
  };
  Kind kind = Kind::real;
  std::string_view bytes{};
  /// Its inode, from `new_file_number`. It is how `#pragma once` knows a file under another path.
  std::uint32_t number = 0;
};

std::uint32_t new_file_number();

class PathRedirector {
 public:
  virtual ~PathRedirector() = default;
  /// A file's bytes must last as long as the redirector is installed.
  virtual Found redirect(std::string_view path, FileUse use) = 0;
};

/// While one is installed, the clock also stands at 1970, for `__DATE__` and `__TIME__`.
void install_redirector(PathRedirector* redirector);

/// Whether a file could not be opened for lack of descriptors, since the last call. Compilers
/// report that as a missing header.
bool ran_out_of_descriptors();

}  // namespace kjit::frontends
