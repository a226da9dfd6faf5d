// Shows a compiler the real files, for a verbatim job, and records those that it reads.
#pragma once

#include <string>

#include "frontends/worker/interpose.h"
#include "frontends/worker/snapshot.h"

namespace kjit::frontends {

/// While it lives, a compiler sees files at the job's own paths, with the snapshot's bytes.
/// Relative paths are in the source's root, which is the program's current folder.
class RecordingView final : public PathRedirector {
 public:
  RecordingView(const Setup& setup, const Job& job);
  RecordingView(const RecordingView&) = delete;
  RecordingView& operator=(const RecordingView&) = delete;
  ~RecordingView() override { install_redirector(nullptr); }

  /// The compilation with its dependencies, or else why it can't be cached.
  Reply reply(Compilation made) const;

 private:
  Found redirect(std::string_view path, FileUse use) override;
  Found find_in_root(Root root, const std::string& name, FileUse use);
  Found find_elsewhere(const std::string& path, FileUse use);
  bool is_named_by_source(std::string_view path) const;

  const Setup& setup_;
  const Job& job_;
  Snapshot snapshot_;
  std::vector<std::string_view> texts_;  ///< The source, the options, and each header so far.
  std::string objection_;
};

}  // namespace kjit::frontends
