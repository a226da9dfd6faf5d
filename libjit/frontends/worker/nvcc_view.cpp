#include "frontends/worker/nvcc_view.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/text.h"
#include "formats/compiler_log.h"
#include "frontends/host_code/host_names.h"
#include "frontends/host_code/selection.h"
#include "frontends/worker/unit.h"

namespace kjit::frontends {
namespace {

/// It can't be in the prelude: sources for NVRTC declare these names in their own way.
constexpr const char* implicit_header = "kjit_implicit.h";
/// The release of CUDA that the stand-ins for AMD and OpenCL follow.
constexpr int portable_cuda_version = 12080;
/// Each time, only the first few of the names that are missing may show.
constexpr int most_restorations = 4;

#ifdef __aarch64__
constexpr const char* host_architecture = "__aarch64__";
#else
constexpr const char* host_architecture = "__x86_64__";
#endif

/// Whether the implicit header may declare it.
bool is_implicit_name(const Setup& setup, std::string_view name) {
  const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
  if (name.ends_with("_t") || name.ends_with("_MAX") || name.ends_with("_MIN") ||
      std::ranges::any_of(std::array{"uint", "ushort", "ulong", "M_", "FLT_", "DBL_", "INFINITY",
                                     "NAN", "HUGE_VAL", "offsetof"},
                          starts)) {
    return true;
  }
  // NVRTC has the rarer functions built in.
  return setup.compiler != Compiler::nvrtc &&
         std::ranges::any_of(
             std::array{"__", "atomic", "erf", "norm", "rnorm", "cyl_bessel", "j0", "j1", "jn",
                        "y0", "y1", "yn", "remquo", "scalbln", "fdivide"},
             starts);
}

bool is_about_host_code(std::string_view log) {
  const auto is_hosts = [](std::string_view name) {
    const std::string call = concat("std::", name, '(');
    return host_code::is_host_token(host_code::tokenize(call), 2);
  };
  const auto is_about_std = [](std::string_view error) {
    return contains(error, "namespace \"std\" has no member") ||
           contains(error, "in namespace 'std'");
  };
  return host_code::is_host_header(formats::missing_header(log)) ||
         std::ranges::any_of(formats::undeclared_names(log), is_hosts) ||
         std::ranges::any_of(formats::errors_in(log), is_about_std);
}

/// Whether it fails for PTX, or for a header or built-in function that only NVIDIA has.
bool needs_nvidia(std::string_view log) {
  const auto is_about_ptx = [](std::string_view error) {
    return contains_word(error, "asm") || contains(error, "inline assembly") ||
           contains(error, "invalid instruction");
  };
  const auto is_built_in = [](std::string_view name) {
    return name.starts_with("__") || name.starts_with("clock");
  };
  return !formats::missing_header(log).empty() ||
         std::ranges::any_of(formats::errors_in(log), is_about_ptx) ||
         std::ranges::any_of(formats::undeclared_names(log), is_built_in);
}

/// The unit's own text, with the macros that options define.
std::string text_before_source(const Job& job, const FileView& files) {
  std::string text;
  for (const std::string_view option : job.options) {
    const std::size_t start = option.starts_with("-D") ? 2 : option.find('=') + 1;
    if (option.starts_with("-D") || option.starts_with("--define-macro=")) {
      text += concat("#define ", replace_all(option.substr(start), "=", " "), '\n');
    }
  }
  return text + unit_head(job, files.source_path());
}

class Retries {
 public:
  Retries(const Setup& setup, const Job& job, Snapshot& snapshot, const CompileOnce& compile)
      : setup_(setup),
        compile_(compile),
        plain_(without_line_information(job)),
        wanted_(join(job.kernels, " ")),
        files_(setup, plain_, snapshot, {}),
        unit_(text_before_source(job, files_)),
        program_({files_.source_path(), unit_},
                 std::bind_front(&FileView::find_users_header, &files_)) {}

  Reply run(Job& job, Reply failure) {
    const bool has_host_code = shows_host_code(failure.log);
    const std::size_t defined = job.defines.size();
    add_nvcc_macros(job);
    if (!has_host_code) {
      if (job.defines.size() > defined) failure = compile_(job);
      return with_implicit_header_if_needed(job, std::move(failure));
    }
    job.hides_host_headers = true;
    job.define_headers.emplace_back(implicit_header);

    // Under nvcc, device code is always on the defined side of `#ifdef __CUDA_ARCH__`. Other back
    // ends can't compile that side if it has PTX.
    Job as_nvidia = job;
    add_nvidia_macros(as_nvidia);
    Reply first = without_host_code(as_nvidia);
    if (first.verdict == Verdict::rejected && as_nvidia.defines != job.defines &&
        needs_nvidia(first.log)) {
      Reply second = without_host_code(job);
      if (formats::errors_in(second.log).size() < formats::errors_in(first.log).size())
        return second;
    }
    job = std::move(as_nvidia);
    return first;
  }

 private:
  static Job without_line_information(Job job) {
    job.sources_dir.clear();
    return job;
  }

  host_code::Selection select(const host_code::Names& required) const {
    return {program_, host_code::tokenize(wanted_), required};
  }

  /// Without a sign of it, a function that fails to compile is taken for device code with a
  /// mistake.
  bool shows_host_code(std::string_view log) const {
    if (program_.includes_host_header() ||
        host_code::is_host_header(formats::missing_header(log)) ||
        contains(log, "'global' attributes are not compatible") ||
        contains(log, "explicitly marked as a __host__")) {
      return true;
    }
    const host_code::Names none;
    const host_code::Selection selection = select(none);
    return selection.found_host_code() ||
           std::ranges::any_of(formats::undeclared_names(log), [&](std::string_view name) {
             return program_.mentions(name) && !selection.is_used_by_device_code(name);
           });
  }

  /// Only if the source asks, and doesn't define it itself.
  void define(Job& job, const char* name, std::string value) const {
    if (program_.mentions(name) && program_.macros().body(name).empty()) {
      job.defines.emplace_back(name, std::move(value));
    }
  }

  void add_nvcc_macros(Job& job) const {
    const bool is_nvrtc = setup_.compiler == Compiler::nvrtc;
    define(job, "register", "");  // nvcc still takes it in C++17.
    if (!is_nvrtc && job.name.ends_with(".hip")) return;
    const int version = is_nvrtc ? setup_.version : portable_cuda_version;
    define(job, "CUDART_VERSION", concat(version));
    define(job, "CUDA_VERSION", concat(version));
    for (const char* name : {host_architecture, "__linux__", "__unix__"}) define(job, name, "1");
    if (is_nvrtc) {
      const std::size_t defined = job.defines.size();
      define(job, "__NVCC__", "1");
      define(job, "__GNUC__", "12");
      define(job, "__GNUC_MINOR__", "0");
      define(job, "__GNUC_PATCHLEVEL__", "0");
      if (job.defines.size() > defined) job.define_headers.emplace_back("kjit_before_macros.h");
    } else {
      define(job, "__CUDACC_VER_MAJOR__", concat(version / 1000));
      define(job, "__CUDACC_VER_MINOR__", concat(version % 1000 / 10));
      define(job, "__CUDACC_VER_BUILD__", "0");
    }
  }

  /// A source that knows of HIP has branches of its own for it.
  void add_nvidia_macros(Job& job) const {
    const bool knows_hip =
        job.name.ends_with(".hip") || program_.mentions("hip_runtime") ||
        (setup_.compiler == Compiler::hiprtc &&
         (program_.mentions("__HIPCC__") || program_.mentions("__HIP_PLATFORM_AMD__")));
    if (setup_.compiler == Compiler::nvrtc || knows_hip) return;
    define(job, "__NVCC__", "1");
    define(job, "__CUDA_ARCH__", "750");
  }

  Reply with_implicit_header_if_needed(Job& job, Reply reply) const {
    const auto is_implicit = [&](std::string_view name) { return is_implicit_name(setup_, name); };
    if (reply.verdict != Verdict::rejected ||
        std::ranges::none_of(formats::undeclared_names(reply.log), is_implicit)) {
      return reply;
    }
    job.define_headers.emplace_back(implicit_header);
    return compile_(job);
  }

  /// Device code may use a name that no text spells, as when a macro pastes it together. The
  /// compiler then says what is missing, and that is put back.
  Reply without_host_code(Job& job) const {
    std::set<std::string> restored;
    Reply reply;
    for (int round = 0; round <= most_restorations; ++round) {
      const host_code::Names required(restored.begin(), restored.end());
      const host_code::Selection selection = select(required);
      std::map<Digest, std::string> device_code;
      for (const host_code::Program::File& file : program_.files()) {
        device_code[hash(file.header.text)] = selection.device_code(file);
      }
      if (device_code == job.device_code) break;
      job.device_code = std::move(device_code);
      reply = compile_(job);
      if (reply.verdict != Verdict::rejected) break;
      for (const std::string_view name : formats::undeclared_names(reply.log))
        restored.emplace(name);
    }
    return reply;
  }

  const Setup& setup_;
  const CompileOnce& compile_;
  const Job plain_;
  const std::string wanted_;
  FileView files_;  // It holds the headers' texts.
  const std::string unit_;
  const host_code::Program program_;
};

}  // namespace

Reply retry_as_nvcc(const Setup& setup, Job& job, Snapshot& snapshot, Reply failure,
                    const CompileOnce& compile) {
  if (!failure.cause.empty()) return failure;
  Reply reply = Retries(setup, job, snapshot, compile).run(job, std::move(failure));
  reply.failed_on_host_code = reply.verdict == Verdict::rejected && is_about_host_code(reply.log);
  return reply;
}

}  // namespace kjit::frontends
