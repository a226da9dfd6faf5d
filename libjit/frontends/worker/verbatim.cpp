#include "frontends/worker/verbatim.h"

#include "frontends/worker/interpose.h"
#include "frontends/worker/snapshot.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// While it lives, a compiler sees files at their real paths, with the snapshot's bytes.
class RecordingView final : public PathRedirector {
 public:
  RecordingView(const Setup& setup, Snapshot& snapshot) : setup_(setup), snapshot_(snapshot) {
    install_redirector(this);
  }
  RecordingView(const RecordingView&) = delete;
  RecordingView& operator=(const RecordingView&) = delete;
  ~RecordingView() override { install_redirector(nullptr); }

  std::string fault;  ///< Why a file could not be recorded.

 private:
  Found redirect(std::string_view name, FileUse use) override try {
    const std::string path(name);
    const bool is_input = use != FileUse::write && path.starts_with('/') &&
                          !path.starts_with(setup_.scratch_dir) && !path.starts_with("/proc/") &&
                          !path.starts_with("/sys/") && !os::is_dir(path);
    // A compiler looks at large programs and libraries of its own that it doesn't read.
    if (!is_input || (use == FileUse::status && os::stamp_of(path.c_str()))) return {};
    const Snapshot::File* const file = snapshot_.find(Root::absolute, path.substr(1));
    return file != nullptr ? Found{Found::Kind::file, file->bytes, file->number} : Found{};
  } catch (const Error& error) {
    fault = error.what();
    return {Found::Kind::nothing};
  }

  const Setup& setup_;
  Snapshot& snapshot_;
};

}  // namespace

Reply compile_verbatim(const Setup& setup, const Job& job,
                       const std::function<Compilation(const Invocation&)>& compile) {
  Snapshot snapshot(setup, job.roots);
  RecordingView files(setup, snapshot);
  Compilation made = compile({job.name, job.source, job.headers, job.options, job.kernels});
  if (!files.fault.empty()) throw InvalidArgument(files.fault);
  return {.verdict = made.status == 0 ? Verdict::built : Verdict::rejected,
          .dependencies = snapshot.dependencies(),
          .headers = snapshot.headers(),
          .verbatim = std::move(made)};
}

}  // namespace kjit::frontends
