#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "frontends/compilers/hiprtc.h"
#include "frontends/worker/attempts.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/kernel_table.h"
#include "frontends/worker/precompiled_prelude.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// Names that hipRTC's built-in header takes, and that CUDA has with another meaning. They are
/// renamed there, to start with `__hip_`.
std::vector<std::string> renamed_built_ins() {
  std::vector<std::string> names{"std",      "atomicAdd", "threadIdx", "blockIdx", "blockDim",
                                 "gridDim",  "warpSize",  "min",       "max",      "__popc",
                                 "__popcll", "__ffs",     "__ffsll",   "__fns",    "__umul24",
                                 "__hadd",   "__rhadd",   "__uhadd",   "__urhadd"};
  // HIP's round to nearest, whatever their names say.
  for (const char* mode : {"_rz", "_ru", "_rd"}) {
    for (const char* from : {"int", "uint", "ll", "ull", "double"}) {
      names.push_back(concat("__", from, "2float", mode));
    }
    for (const char* from : {"ll", "ull"}) names.push_back(concat("__", from, "2double", mode));
    for (const char* from : {"float", "short", "ushort", "int", "uint", "ll", "ull"}) {
      names.push_back(concat("__", from, "2half", mode));
    }
  }
  // And these truncate.
  for (const char* mode : {"_rn", "_ru", "_rd"}) {
    for (const char* to : {"short", "ushort", "int", "uint", "ll", "ull"}) {
      names.push_back(concat("__half2", to, mode));
    }
  }
  return names;
}

std::string undo_renaming() {
  return join(renamed_built_ins(), "",
              [](const std::string& name) { return concat("#undef ", name, '\n'); });
}

/// Stands before a view, for the files that hipRTC passes to clang and back in a folder of its own.
class HiprtcFiles final : public PathRedirector {
 public:
  enum class Mode { keep_output, hide_header };
  HiprtcFiles(PathRedirector& view, std::string prelude, Mode mode)
      : view_(view), prelude_(std::move(prelude)), mode_(mode) {
    install_redirector(this);
  }
  HiprtcFiles(const HiprtcFiles&) = delete;
  HiprtcFiles& operator=(const HiprtcFiles&) = delete;
  ~HiprtcFiles() override { install_redirector(&view_); }

  Found redirect(std::string_view path, FileUse use) override {
    if (use == FileUse::write || !path.starts_with(os::parent_dir(prelude_) + "/comgr-"))
      return view_.redirect(path, use);
    if (mode_ == Mode::hide_header && path.ends_with("/hiprtc_runtime.h"))
      return {Found::Kind::file, "\n", number_};
    if (mode_ == Mode::keep_output && use == FileUse::read && contains(path, "/output/") &&
        path.ends_with(".bc")) {
      std::ignore = ::link(std::string(path).c_str(), prelude_.c_str());
    }
    return view_.redirect(path, use);
  }

 private:
  PathRedirector& view_;
  const std::string prelude_;
  const Mode mode_;
  const std::uint32_t number_ = new_file_number();
};

class HiprtcFrontend final : public Frontend {
 public:
  explicit HiprtcFrontend(const Setup& setup)
      : setup_(setup), hiprtc_(setup), prelude_(setup.scratch_dir) {
    // It looks for clang's own headers under the current folder, which must not be the user's.
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return {.architectures = hiprtc_.architectures()};
    Snapshot snapshot(setup_, job.roots);
    return compile_cuda(setup_, job, snapshot,
                        [&](const Job& pass) { return compile(pass, snapshot); });
  }

 private:
  std::vector<std::string> options_for(const Job& job, const FileView& files,
                                       bool renames = true) const {
    std::vector<std::string> options = files.include_options();
    options.push_back((setup_.version < 6000 ? "--gpu-architecture=" : "--offload-arch=") +
                      job.target);
    // The host's C++ library clashes with hipRTC's built-in header, and so would kjit's stand-ins.
    options.insert(options.end(), {"-nostdinc", "-ffile-compilation-dir=."});
    for (const std::string& name : renames ? renamed_built_ins() : std::vector<std::string>()) {
      options.push_back(concat("-D", name, "=__hip_", name));
    }
    options.emplace_back("-fno-discard-value-names");  // For the parameters' names in errors.
    // CUDA's conversions to integers saturate. Otherwise `(int)-INFINITY` would be undefined.
    options.emplace_back("-fno-strict-float-cast-overflow");
    if (job.debug) options.emplace_back("-gline-tables-only");
    std::ranges::move(clang_options(job), std::back_inserter(options));
    return options;
  }

  /// Each compile has its built-in header in a new folder, such as `comgr-c11325/`.
  std::string without_temporary_dirs(std::string_view log) const {
    const std::string start = setup_.scratch_dir + "/comgr-";
    std::string kept;
    for (std::size_t at = log.find(start); at != log.npos; at = log.find(start)) {
      kept += log.substr(0, at);
      log.remove_prefix(std::min(log.find('/', at + start.size()), log.size() - 1) + 1);
    }
    return kept.append(log);
  }

  Reply compile(const Job& job, Snapshot& snapshot) {
    return prelude_.run(
        job, [&](const std::string& path) { return precompile(job, snapshot, path); },
        [&](const std::string& path) { return compile_with(path, job, snapshot); });
  }

  /// hipRTC takes clang's output for bitcode, and so fails once it has read it.
  bool precompile(const Job& job, Snapshot& snapshot, const std::string& path) const {
    FileView files(setup_, job, snapshot, {});
    HiprtcFiles own_files(files, path, HiprtcFiles::Mode::keep_output);
    std::vector<std::string> options = options_for(job, files);
    options.insert(options.end(), {"-Xclang", "-emit-pch", "-Xclang", "-fmodules-embed-all-files"});
    hiprtc_.compile({.name = "kjit-prelude.hip",
                     .source = undo_renaming() + unit_prelude(job),
                     .options = options});
    return os::read_file(path, 4) == "CPCH";
  }

  Reply compile_with(const std::string& prelude, const Job& job, Snapshot& snapshot) const {
    FileView files(setup_, job, snapshot, {"standard", "hip", "portable", "cluda"});
    Invocation call{
        .name = "kjit-unit.hip",
        .source = concat(prelude.empty() ? undo_renaming() : "", "#line 1 \"kjit-unit.hip\"\n",
                         unit_head(job, files.source_path()), unit_tail(job), kernel_table(job)),
        .options = options_for(job, files, prelude.empty())};
    std::optional<HiprtcFiles> own_files;
    if (!prelude.empty()) {
      own_files.emplace(files, prelude, HiprtcFiles::Mode::hide_header);
      call.options.insert(call.options.end(), {"-Xclang", "-include-pch", "-Xclang", prelude,
                                               "-Xclang", "-fno-validate-pch"});
    }
    Compilation made = hiprtc_.compile(call);
    made.log = without_temporary_dirs(made.log);
    Reply reply{.log = made.log, .code = made.take(name_of(Format::hsaco))};
    if (reply.code.empty()) {
      reply = rejection(std::move(made));
    } else {
      describe_hsaco(job, reply);
    }
    files.complete(reply);
    return reply;
  }

  const Setup& setup_;
  HiprtcCompiler hiprtc_;
  PrecompiledPrelude prelude_;
};

}  // namespace

std::unique_ptr<Frontend> make_hiprtc(const Setup& setup) {
  return std::make_unique<HiprtcFrontend>(setup);
}

}  // namespace kjit::frontends
