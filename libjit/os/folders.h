// Making, listing and removing folders.
#pragma once

#include <string>
#include <vector>

namespace kjit::os {

/// Creates the folder and its parents. Throws SystemError.
void make_dirs(const std::string& path, unsigned mode = 0700);
/// Creates a folder with its parent's permissions, whatever the umask. Throws SystemError.
void make_dir_like_parent(const std::string& path);
void remove_tree(const std::string& path);

/// Whether anyone but this user and root could put a file in it, or change this file.
bool others_can_write(const std::string& path);
/// The name of the network file system that holds or would hold `path`, or empty for a local one.
std::string network_file_system(const std::string& path);

/// `kjit-UID` in the first of `parents` where it can be this user's alone. Empty if in none.
std::string user_dir_in(const std::vector<std::string>& parents);

/// A new private folder, removed with its contents at the end.
class ScratchDir {
 public:
  /// Tries the temporary folders, then `fallback`. Throws SystemError.
  explicit ScratchDir(const std::string& fallback = {});
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir() { remove_tree(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace kjit::os
