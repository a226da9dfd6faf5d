// The files of one job, as they were when a compiler first asked for each.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "frontends/protocol.h"

namespace kjit::frontends {

/// A file is read once, hashed, and served from that copy, so the hash is of exactly what was
/// compiled, whatever happens to the file. A job that takes several passes has one snapshot, since
/// its outcome depends on what all of them saw.
class Snapshot {
 public:
  struct File {
    std::string bytes;
    Digest digest;
    std::uint32_t number;  ///< The same for paths that name one file.
  };

  Snapshot(const Setup& setup, const UserRoots& roots) : setup_(setup), roots_(roots) {}

  /// Null if it is absent. Either answer becomes a dependency. Throws Error if it can't be read.
  const File* find(Root root, const std::string& path);

  /// Makes it a dependency that nothing is at this path, not even a folder.
  void add_missing_folder(Root root, const std::string& path) {
    dependencies_.try_emplace(
        {root, path.ends_with('/') ? path : path + (path.empty() ? "./" : "/")});
  }

  /// Whether these files are still as they were. The answer stands for the rest of the job, but
  /// they don't become its dependencies.
  bool holds(const std::vector<Dependency>& dependencies);
  /// Adds them to this job's dependencies. `holds` must have accepted them.
  void adopt(const std::vector<Dependency>& dependencies);

  std::vector<Dependency> dependencies() const;
  /// Those of the user's roots.
  std::vector<HeaderText> headers() const;
  /// Gives a reply both of those.
  void complete(Reply& reply) const {
    reply.dependencies = dependencies();
    reply.lists_dependencies = true;
    reply.headers = headers();
  }
  std::size_t bytes_read() const { return bytes_read_; }

 private:
  using Places = std::map<std::pair<Root, std::string>, const File*>;

  const File* peek(Root root, const std::string& path);
  const File* read(Root root, const std::string& path);
  const File* read_file(const std::string& path);
  const File* keep(const std::string& identity, std::string bytes);

  const Setup& setup_;
  const UserRoots& roots_;
  std::size_t bytes_read_ = 0;
  Places seen_;
  Places dependencies_;
  std::map<std::string, File> by_identity_;
};

}  // namespace kjit::frontends
