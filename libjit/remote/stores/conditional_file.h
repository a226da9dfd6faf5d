// Conditional writes of small files, which hold across the clients of a network file system. They
// need hard links, and no locks. Calls block, and throw SystemError.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace kjit::remote {

struct FileVersion {
  std::string bytes;
  std::chrono::milliseconds age;  ///< At least, by the file server's clock.
};

/// Nothing if there is no such file.
std::optional<FileVersion> read_version(const std::string& path);

/// Writes the file if it has the `expected` bytes, or without those if it doesn't exist. False if
/// it is otherwise, or if the file system or the folder's permissions don't allow this.
bool write_file_if(const std::string& path, std::string_view bytes,
                   const std::optional<std::string>& expected);

}  // namespace kjit::remote
