// Runs another program's nvcc, ptxas or hipcc command.

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/limits.h"
#include "base/text.h"
#include "frontends/verbatim_outputs.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/snapshot.h"
#include "frontends/worker/tracer.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// Whether the path, or its absolute form, is one of `files`.
bool is_among(const std::string& path, const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [&](const std::string& file) {
    if (os::file_name(path) != os::file_name(file)) return false;
    return os::real_path(os::parent_dir(path)) == os::real_path(os::parent_dir(file));
  });
}

/// Turns a command's trace into its dependencies.
class Inputs {
 public:
  Inputs(const Setup& setup, const Job& job) : job_(job), snapshot_(setup, job.roots) {
    // These are in the key, by their contents.
    keyed_.push_back({job.name, job.source});
    keyed_.insert(keyed_.end(), job.headers.begin(), job.headers.end());
  }

  /// False if the file changed after `start`, so that the command may have read something else.
  bool add_read(const std::string& path, std::chrono::nanoseconds start) {
    if (os::is_dir(path) || is_among(path, job_.outputs)) return true;
    const auto keyed = std::ranges::find_if(
        keyed_, [&](const auto& file) { return is_among(path, {file.first}); });
    if (keyed != keyed_.end()) {
      has_read_source_ = has_read_source_ || keyed == keyed_.begin();
      return os::read_file(path, limits::binary_bytes) == keyed->second;
    }
    const auto [root, name] = job_.roots.locate(path);
    snapshot_.find(root, name);
    const auto stamp = os::stamp_of(path.c_str());
    return stamp && stamp->changed_ns < start.count();
  }

  void add_missing(const std::string& path, bool may_be_folder) {
    if (is_among(path, job_.outputs)) return;
    auto [root, name] = job_.roots.locate(path);
    // One missing folder stands for all that was looked for in it.
    const std::string folder = *job_.roots.folder(root);
    for (; contains(name, "/") && !os::exists(folder + os::parent_dir(name));
         may_be_folder = true) {
      name = os::parent_dir(name);
    }
    if (may_be_folder) {
      snapshot_.add_missing_folder(root, name);
    } else {
      missing_.emplace(root, std::move(name));
    }
  }

  bool has_read_source() const { return has_read_source_; }

  void complete(Reply& reply) const {
    reply.dependencies = snapshot_.dependencies();
    for (const auto& [root, name] : missing_) reply.dependencies.push_back({root, name});
    reply.headers = snapshot_.headers();
  }

 private:
  const Job& job_;
  NamedTexts keyed_;
  Snapshot snapshot_;
  std::set<std::pair<Root, std::string>> missing_;
  bool has_read_source_ = false;
};

class CommandFrontend final : public Frontend {
 public:
  explicit CommandFrontend(const Setup& setup) : setup_(setup), tracer_(setup.scratch_dir) {}

  Reply run(const Job& job) override {
    if (::chdir(job.roots.source_dir.c_str()) != 0) throw os::SystemError("chdir");
    auto [finished, start] = tracer_.run(job.options, job.environment);
    Reply reply{.verdict = finished.status == 0 ? Verdict::built : Verdict::rejected,
                .verbatim = {.status = finished.status}};
    NamedTexts& made = reply.verbatim.outputs;
    made.emplace_back(outputs::standard_output, std::move(finished.out));
    made.emplace_back(outputs::standard_error, std::move(finished.err));
    if (finished.status != 0) return reply;

    reply.cause = record(job, tracer_.trace(), start, reply);
    if (!reply.cause.empty()) reply.verdict = Verdict::unsuited;
    for (const std::string& path : os::entries_starting(tracer_.temporary_dir(), "")) {
      if (path.ends_with(".ptx")) reply.hidden_code += os::read_file(path).value_or("");
    }
    return reply;
  }

 private:
  /// Adds the outputs and the dependencies to `reply`, or else says why they can't be trusted.
  std::string record(const Job& job, const FileTrace& trace, std::chrono::nanoseconds start,
                     Reply& reply) const try {
    const auto is_output = [&](const std::string& path) { return is_among(path, job.outputs); };
    const auto is_stray = [&](const std::string& path) {
      return !is_output(path) && os::exists(path);
    };
    if (std::ranges::any_of(trace.written, is_stray)) return "writes files of its own";
    const std::vector<std::string> written(trace.written.begin(), trace.written.end());
    for (std::size_t i = 0; i < job.outputs.size(); ++i) {
      auto bytes = os::read_file(job.outputs[i], limits::binary_bytes);
      if (!bytes || bytes->size() == limits::binary_bytes || !is_among(job.outputs[i], written)) {
        return "leaves no output that kjit can keep";
      }
      reply.verbatim.outputs.emplace_back(outputs::files.at(i), std::move(*bytes));
    }

    Inputs inputs(setup_, job);
    for (const std::string& path : trace.read) {
      if (trace.programs.contains(os::real_path(path))) continue;  // It only found itself.
      if (!inputs.add_read(path, start)) return "read a file that changed meanwhile";
    }
    if (!inputs.has_read_source()) return "reads files in a way that kjit can't observe";
    for (const std::string& path : trace.missing_files) inputs.add_missing(path, false);
    for (const std::string& path : trace.missing) inputs.add_missing(path, true);
    inputs.complete(reply);
    reply.programs.assign(trace.programs.begin(), trace.programs.end());
    return "";
  } catch (const Error&) {
    return "reads a file that kjit can't record";
  }

  const Setup& setup_;
  Tracer tracer_;
};

}  // namespace

std::unique_ptr<Frontend> make_command(const Setup& setup) {
  return std::make_unique<CommandFrontend>(setup);
}

}  // namespace kjit::frontends
