#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontends/protocol.h"
#include "frontends/worker/interpose.h"
#include "os/descriptor.h"

namespace kjit::frontends {

/// The files that a compiler sees while this lives, and the record of what it asked for.
///
/// Every root appears under one made-up folder, the mount. A file is read once, hashed, and served
/// from that copy, so the hash is of exactly what was compiled, whatever happens to the file.
class FileView final : public PathRedirector {
 public:
  /// `embedded_dirs` are the folders of frontends/headers/ that stand in for standard headers.
  FileView(const Setup& setup, const Job& job, std::vector<std::string> embedded_dirs);
  FileView(const FileView&) = delete;
  FileView& operator=(const FileView&) = delete;
  ~FileView() override { install_redirector(nullptr); }

  /// One `-I` option for each root, in the order of search.
  std::vector<std::string> include_options() const;
  std::string source_path() const;
  /// One of kjit's own headers, such as `kjit/prelude.h`.
  std::string embedded_path(std::string_view name) const;

  /// `#include` lines for around the user's source. Between them, any absolute path that the
  /// compiler looks at is a header; outside them it is the compiler's own business.
  std::string begin_marker() const;
  std::string end_marker() const;

  /// Whether these files are still as they were. They become dependencies of this job too.
  bool replay(const std::vector<Dependency>& dependencies);
  std::size_t bytes_read() const { return bytes_read_; }
  std::vector<Dependency> dependencies() const;

  /// Adds the dependencies to a reply, or turns it into a rejection if a header was not text.
  /// Throws Error if a compiler built something without reading the markers.
  void complete(Reply& reply) const;

 private:
  struct Copy {
    std::string bytes;
    Digest digest;
    os::Descriptor
        file;  ///< Made when a compiler first asks, which with a precompiled header it doesn't.
  };
  using Shared = std::shared_ptr<Copy>;

  std::optional<int> redirect(std::string_view path) override;
  Shared find_mounted(std::string_view folder, std::string_view path);
  Shared find_in_memory(std::string_view path);
  Shared find_embedded(std::string_view path);
  Shared look_up(Root root, const std::string& path);
  Shared read(Root root, const std::string& path);
  Shared copy_file(const std::string& path);
  Shared copy_text(std::string bytes);
  Shared given(const std::string& name, std::string_view text);

  const Setup& setup_;
  const Job& job_;
  std::vector<std::string> embedded_dirs_;
  std::string mount_;
  bool inside_source_ = false;
  bool saw_end_ = false;
  std::size_t bytes_read_ = 0;
  std::string complaint_;
  std::map<std::pair<Root, std::string>, Shared> looked_up_;
  // Paths that name one file get one copy, which is how `#pragma once` knows it.
  std::map<std::string, Shared> by_identity_;
};

}  // namespace kjit::frontends
