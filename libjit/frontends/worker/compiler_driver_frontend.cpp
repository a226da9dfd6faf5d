// Compiles templates with a compiler driver: nvcc or hipcc.

#include <unistd.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "frontends/selection.h"
#include "frontends/worker/attempts.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/kernel_table.h"
#include "frontends/worker/options.h"
#include "frontends/worker/staged_files.h"
#include "frontends/worker/tracer.h"
#include "os/environment.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

constexpr const char* output_path = "output";

/// Both drivers hand their options to a shell. So macros move into the unit, and the rest must be
/// plain.
Job with_shell_safe_options(Job job) {
  NamedTexts defines;
  std::erase_if(job.options, [&](const std::string& option) {
    if (option.starts_with("-D") && option.size() > 2) {
      const std::size_t equals = std::min(option.find('='), option.size());
      defines.emplace_back(option.substr(2, equals - 2),
                           equals < option.size() ? option.substr(equals + 1) : "1");
      return true;
    }
    const auto is_plain = [](char c) {
      return is_word_character(c) || contains("-+=,.:/", {&c, 1});
    };
    if (option.starts_with(pre_include_option) || std::ranges::all_of(option, is_plain))
      return false;
    throw InvalidArgument(
        concat("option ", in_quotes(option),
               " has a space or a symbol that the compiler's shell would act on"));
  });
  job.defines.insert(job.defines.begin(), defines.begin(), defines.end());
  return job;
}

class CompilerDriverFrontend final : public Frontend {
 public:
  explicit CompilerDriverFrontend(const Setup& setup)
      : setup_(setup), is_nvcc_(setup.compiler == Compiler::nvcc), tracer_(setup.scratch_dir) {
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
    if (is_nvcc_) nvcc_version_ = ask_nvcc_version();
  }

  Reply run(const Job& given) override {
    Job job = with_shell_safe_options(given);
    job.standard_headers = false;  // The real ones are there, and host code is no obstacle.
    Snapshot snapshot(setup_, job.roots);
    return compile_cuda(setup_, job, snapshot,
                        [&](const Job& pass) { return compile(pass, snapshot); });
  }

 private:
  /// From a line such as `Cuda compilation tools, release 13.0, V13.0.88`.
  int ask_nvcc_version() const {
    const os::Finished said = os::run_program({setup_.library, "--version"}, os::environment());
    constexpr std::string_view label = "release ";
    const std::size_t at = said.out.find(label);
    if (at == std::string::npos) throw Error("it doesn't say its version\n" + said.err);
    const auto numbers =
        split(split(std::string_view(said.out).substr(at + label.size()), ',')[0], '.');
    return 1000 * to_number<short>(numbers.front()).value_or(0) +
           10 * to_number<short>(numbers.back()).value_or(0);
  }

  std::vector<std::string> command_for(const Job& job, const std::string& unit) const {
    std::vector<std::string> command{setup_.library, unit, "-o", output_path};
    const auto add = [&](const std::vector<std::string>& more) {
      command.insert(command.end(), more.begin(), more.end());
    };
    if (is_nvcc_) {
      add({job.target.starts_with("sm_") ? "-cubin" : "-ptx", "-arch=" + job.target});
    } else {
      add({"--offload-arch=" + job.target, "--cuda-device-only", "--no-gpu-bundle-output", "-c",
           "-O3", "-ffile-compilation-dir=.", "-fno-discard-value-names",
           "-fno-strict-float-cast-overflow"});
    }
    if (job.debug) add({is_nvcc_ ? "-lineinfo" : "-gline-tables-only"});
    // The source is in a folder of its own, and these two stand for the one that it came from.
    for (const char* folder : {"memory", "source"}) {
      add({concat(is_nvcc_ ? "-Xcompiler=" : "", "-iquote", stage, folder)});
    }
    add({concat("-I", stage, "memory")});
    for (std::size_t i = 0; i < job.roots.include_dirs.size(); ++i) {
      add({concat("-I", stage, mounted_name(include_root(i)))});
    }
    if (!is_nvcc_) add({concat("-I", stage, "embedded/command")});
    add(is_nvcc_ ? compiler_options(job) : clang_options(job));
    return command;
  }

  Reply compile(const Job& job, Snapshot& snapshot) const {
    os::remove_file(output_path);
    const auto [finished, start] =
        tracer_.run(command_for(job, stage_files(job)), os::environment());
    Reply reply{.log = replace_all(finished.out + finished.err, stage, mount)};
    const FileTrace trace = tracer_.trace();
    const bool is_settled = add_dependencies(job, trace, start, snapshot);
    snapshot.complete(reply);
    reply.programs.assign(trace.programs.begin(), trace.programs.end());
    reply.code = os::read_file(output_path, limits::binary_bytes).value_or("");
    if (finished.status != 0 || reply.code.empty() || !is_settled) {
      reply.verdict = Verdict::rejected;
      if (!is_settled) reply.cause = "a header changed while it was being compiled; try again";
      return reply;
    }
    if (!trace.read.contains(concat(stage, "main/source")) &&
        !trace.read.contains(concat("./", stage, "main/source"))) {
      throw Error("it reads files in a way that kjit can't observe, so its output can't be cached");
    }
    is_nvcc_ ? describe_nvcc_output(job, reply) : describe_hsaco(job, reply);
    reply.metadata.min_driver =
        min_cuda_driver(nvcc_version_, reply.metadata.format == Format::ptx);
    return reply;
  }

  /// False if a file may have been something else when the compiler looked.
  bool add_dependencies(const Job& job, const FileTrace& trace, std::chrono::nanoseconds start,
                        Snapshot& snapshot) const {
    const auto is_settled = [&](const std::string& path) {
      const auto place = locate_staged(job, path);
      if (!place || trace.written.contains(path) || trace.programs.contains(os::real_path(path))) {
        return true;
      }
      snapshot.find(place->first, place->second);
      const auto stamp = os::stamp_of(path.c_str());
      const bool is_as_seen = os::is_dir(path) || stamp.has_value() == trace.read.contains(path);
      return is_as_seen && (!stamp || stamp->changed_ns < start.count());
    };
    return std::ranges::all_of(trace.read, is_settled) &&
           std::ranges::all_of(trace.missing_files, is_settled) &&
           std::ranges::all_of(trace.missing, is_settled);
  }

  const Setup& setup_;
  const bool is_nvcc_;
  int nvcc_version_ = 0;
  Tracer tracer_;
};

}  // namespace

std::unique_ptr<Frontend> make_compiler_driver(const Setup& setup) {
  return std::make_unique<CompilerDriverFrontend>(setup);
}

}  // namespace kjit::frontends
