// Reads the tracer's log of what a command and its children did with files.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kjit::frontends {

/// A path is relative if the command spelled it so in its own current folder.
struct FileTrace {
  /// Leaves out what is in `scratch_dir`, and what is no real file. Throws Malformed.
  FileTrace(std::string_view log, const std::string& current_dir, const std::string& scratch_dir);

  std::set<std::string> programs;
  std::set<std::string> read;
  std::set<std::string> written;
  std::set<std::string> missing_files;  ///< Opening them failed.
  std::set<std::string> missing;        ///< Looked for as a file or a folder.
};

}  // namespace kjit::frontends
