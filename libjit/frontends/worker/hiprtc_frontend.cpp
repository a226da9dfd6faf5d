#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "frontends/compilers/hiprtc.h"
#include "frontends/worker/attempts.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/kernel_table.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"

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

class HiprtcFrontend final : public Frontend {
 public:
  explicit HiprtcFrontend(const Setup& setup) : setup_(setup), hiprtc_(setup) {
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
  std::vector<std::string> options_for(const Job& job, const FileView& files) const {
    std::vector<std::string> options = files.include_options();
    options.push_back((setup_.version < 6000 ? "--gpu-architecture=" : "--offload-arch=") +
                      job.target);
    // The host's C++ library clashes with hipRTC's built-in header, and so would kjit's stand-ins.
    options.insert(options.end(), {"-nostdinc", "-ffile-compilation-dir=."});
    for (const std::string& name : renamed_built_ins()) {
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

  Reply compile(const Job& job, Snapshot& snapshot) const {
    FileView files(setup_, job, snapshot, {"standard", "hip", "portable", "cluda"});
    Compilation made = hiprtc_.compile(
        {.name = "kjit-unit.hip",
         .source = concat(undo_renaming(), "#line 1 \"kjit-unit.hip\"\n",
                          unit_head(job, files.source_path()), unit_tail(job), kernel_table(job)),
         .options = options_for(job, files)});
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
};

}  // namespace

std::unique_ptr<Frontend> make_hiprtc(const Setup& setup) {
  return std::make_unique<HiprtcFrontend>(setup);
}

}  // namespace kjit::frontends
