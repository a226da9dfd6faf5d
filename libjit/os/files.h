// Paths, and reading, writing and looking at files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/descriptor.h"

namespace kjit::os {

/// Expands a `~`, or prefixes the current folder. Links and `..` stay, to be followed at each use.
std::string absolute(const std::string& path);
/// With every link followed, or empty if there is no such file.
std::string real_path(const std::string& path);
std::string file_name(std::string_view path);
std::string parent_dir(std::string_view path);

/// What changes when a file is written or replaced.
struct Stamp {
  std::uint64_t device;
  std::uint64_t inode;
  std::uint64_t size;
  std::int64_t modified_ns;
  std::int64_t changed_ns;

  friend bool operator==(const Stamp&, const Stamp&) = default;
  bool same_file(const Stamp& other) const {
    return device == other.device && inode == other.inode;
  }
  /// File times are coarse, so a file this new could change again and keep its stamp.
  bool is_very_new() const;
};

/// Nothing unless it is a regular file. A relative path starts at `dir`, if one is given.
std::optional<Stamp> stamp_of(const char* path, const Descriptor& dir = {});
Stamp stamp_of(const Descriptor& file);
bool is_dir(const std::string& path);
/// Whether the path is of the kernel's making, as a device is. `/dev/shm` holds ordinary files.
bool is_system_path(std::string_view path);
/// Whether anything at all is there. A relative path starts at `dir`, if one is given.
bool exists(const std::string& path, const Descriptor& dir = {});
/// For `stamp_of`. Empty if there is no such folder.
Descriptor open_dir(const std::string& path);

/// Up to `limit` bytes. Nothing, with `errno` set, unless it is a regular file that can be read.
std::optional<std::string> read_file(const std::string& path, std::size_t limit = SIZE_MAX);
/// A file or pipe as the user named it, `~` and all. Throws InvalidArgument, also past `limit`.
std::string read_user_file(const std::string& path, std::size_t limit);

/// Readers see the old file or the new one. Throws SystemError.
void replace_file(const std::string& path, std::string_view bytes);
/// Writes over a file, or creates it, so that those who have it open see the bytes. Throws
/// SystemError.
void overwrite_file(const std::string& path, std::string_view bytes);
/// Creates an empty file without opening it, unless it exists.
void create_file(const std::string& path, unsigned mode);
/// Creates a new, empty file whose name starts with `prefix`. Throws SystemError.
std::string create_unique_file(const std::string& prefix);
/// Throws SystemError.
void rename_file(const std::string& from, const std::string& to);
/// Flushes `from` to the disk, makes it readable to all, and renames it. Throws SystemError.
void publish_file(const std::string& from, const std::string& to);
/// Writes a new file beside `path`, and publishes it. Throws SystemError.
void publish_bytes(const std::string& path, std::string_view bytes);
/// False, with `errno` set, if nothing was removed.
bool remove_file(const std::string& path);

/// Sorted paths of the entries of `dir` whose names start with `prefix`.
std::vector<std::string> entries_starting(const std::string& dir, std::string_view prefix);

/// One write, with control characters but line ends and tabs made harmless.
void write_stderr(std::string text);

}  // namespace kjit::os
