// Shows a compiler a template's files, and nothing that depends on where they are.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontends/host_code/program.h"
#include "frontends/protocol.h"
#include "frontends/worker/interpose.h"
#include "frontends/worker/snapshot.h"

namespace kjit::frontends {

/// Makes the compiler call the file that starts with it by this name.
std::string line_directive(std::string_view name);

/// The files that a compiler sees while this lives, which is for one pass over a job.
///
/// Every root appears under one made-up folder, the mount. The user's files come from the snapshot,
/// whoever asks for them: the preprocessor, an option before it, or the assembler after it.
class FileView final : public PathRedirector {
 public:
  /// `embedded_dirs` are the folders of frontends/headers/ that stand in for standard headers.
  FileView(const Setup& setup, const Job& job, Snapshot& snapshot,
           std::vector<std::string> embedded_dirs);
  FileView(const FileView&) = delete;
  FileView& operator=(const FileView&) = delete;
  ~FileView() override { install_redirector(nullptr); }

  /// One `-I` option for each root, in the order of search.
  std::vector<std::string> include_options() const;
  const std::string& source_path() const { return source_path_; }
  /// The path and text of the user's header that an `#include` names. No compiler can use the view
  /// afterwards.
  std::optional<host_code::Header> find_users_header(const std::string& includer,
                                                     std::string_view name, bool is_quoted);
  /// One of kjit's own headers, such as `kjit/prelude.h`.
  static std::string embedded_path(std::string_view name);

  /// `#include` lines for around the user's source. Between them, any absolute path that the
  /// compiler looks at is a header.
  static std::string begin_marker();
  static std::string end_marker();
  /// Stands for the first, after a precompiled header that holds it.
  static std::string resume_marker();
  /// Whether an identifier stands in any file that the compiler has been given.
  bool has_shown(std::string_view name) const;
  /// False if the compiler took the source from a precompiled header.
  bool has_read_source() const { return has_read_source_; }

  /// Adds the dependencies to a reply, or turns it into a rejection if a header could not be used.
  /// Throws Error if a compiler built something without reading the markers.
  void complete(Reply& reply) const;

 private:
  enum class Phase { before_source, in_source, after_source };
  struct Text {
    std::string bytes;
    std::uint32_t number = 0;
  };

  Found redirect(std::string_view path, FileUse use) override;
  Found find_source();
  Found find_mounted(std::string_view folder, const std::string& name);
  Found find_stand_in(const std::string& name);
  Found find_absolute(const std::string& path, FileUse use);
  Found find_in_memory(std::string_view folder, std::string_view path);
  Found find_embedded(std::string_view path);
  Found find_in_snapshot(Root root, const std::string& path);
  /// `make` gives its bytes, the first time.
  Found made_up(const std::string& identity, const auto& make);
  std::string for_device(const std::string& text) const;
  std::string debug_line(std::string_view folder, std::string_view path) const;

  const Setup& setup_;
  const Job& job_;
  Snapshot& snapshot_;
  const std::vector<std::string> embedded_dirs_;
  const std::string source_path_;
  const std::vector<std::string> paths_in_options_;
  /// Headers are read before the first marker with an option such as `-imacros`, and after a
  /// precompiled header. Once one of them includes others, any path may be the user's.
  const bool may_preprocess_early_;
  bool has_read_includes_ = false;
  Phase phase_ = Phase::before_source;
  bool has_read_source_ = false;
  std::string complaint_;
  /// What the compiler read for itself before the source, and may read again after it.
  std::set<std::string> compilers_own_;
  std::map<std::string, Text> made_up_;
  std::map<const Snapshot::File*, std::string> headers_;
};

}  // namespace kjit::frontends
