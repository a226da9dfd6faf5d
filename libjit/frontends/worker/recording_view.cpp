#include "frontends/worker/recording_view.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/worker/frontend.h"
#include "os/files.h"

namespace kjit::frontends {

RecordingView::RecordingView(const Setup& setup, const Job& job)
    : setup_(setup), job_(job), snapshot_(setup, job.roots), texts_{job.source} {
  texts_.insert(texts_.end(), job.options.begin(), job.options.end());
  install_redirector(this);
}

Found RecordingView::redirect(std::string_view path, FileUse use) try {
  if (path.empty() || is_inside(path, setup_.scratch_dir) || os::is_system_path(path)) return {};
  const auto [root, name] = job_.roots.locate(path);
  if (use == FileUse::write) {
    if (root == Root::absolute && !is_named_by_source(path)) return {};
    objection_ = "writes files of its own";
    return {Found::Kind::nothing};
  }
  // The source comes from memory, whatever a file of its name holds.
  if (path == job_.name && use == FileUse::status) return {};
  if (root == Root::absolute) return find_elsewhere(std::string(path), use);
  return find_in_root(root, name, use);
} catch (const Error&) {
  objection_ = "reads a file that kjit can't record";
  return {Found::Kind::nothing};
}

Found RecordingView::find_in_root(Root root, const std::string& name, FileUse use) {
  const std::string path = *job_.roots.folder(root) + name;
  if (os::is_dir(path)) return {};
  // clang asks for a header's folder first, and gives up on the header if that is missing.
  if (use == FileUse::status && !os::exists(path)) {
    snapshot_.add_missing_folder(root, name);
    return {Found::Kind::nothing};
  }
  const Snapshot::File* const file = snapshot_.find(root, name);
  if (file == nullptr) return {Found::Kind::nothing};
  if (root != Root::absolute) texts_.push_back(file->bytes);
  return {Found::Kind::file, file->bytes, file->number};
}

/// Outside the job's folders, a compiler also looks around its own installation.
Found RecordingView::find_elsewhere(const std::string& path, FileUse use) {
  if (os::is_dir(path)) return {};
  if (is_named_by_source(path)) return find_in_root(Root::absolute, path.substr(1), use);
  // A driver's files are in its identity. A library looks at large programs that it doesn't read.
  if (setup_.compiler == Compiler::opencl_driver) return {};
  if (use == FileUse::status && os::stamp_of(path.c_str())) return {};
  return find_in_root(Root::absolute, path.substr(1), use);
}

/// Whether the source, an option or one of the user's headers has the path, or its folder, in it.
bool RecordingView::is_named_by_source(std::string_view path) const {
  const std::string dir = os::parent_dir(path);
  const std::string_view part = dir.size() > 1 ? dir : path;
  return std::ranges::any_of(texts_, [&](std::string_view text) { return contains(text, part); });
}

Reply RecordingView::reply(Compilation made) const {
  if (!objection_.empty()) return unsuited(objection_);
  Reply reply{.verdict = made.status == 0 ? Verdict::built : Verdict::rejected,
              .dependencies = snapshot_.dependencies(),
              .headers = snapshot_.headers(),
              .verbatim = std::move(made)};
  const bool may_include = contains(job_.source, "#include");
  if (setup_.compiler == Compiler::opencl_driver && may_include && reply.dependencies.empty()) {
    return unsuited("includes headers in a way that kjit can't observe");
  }
  return reply;
}

}  // namespace kjit::frontends
