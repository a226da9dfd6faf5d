// What a host and a worker say to each other: one Setup, then a Reply for each Job. Both ends are
// built together, and the revision in the Setup proves it.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/binary_metadata.h"
#include "core/codec.h"
#include "core/dependency.h"
#include "core/pch_folder.h"
#include "frontends/invocation.h"

namespace kjit::frontends {

/// `command` runs another program's command lines. `nvcc` and `hipcc` compile templates.
enum class Compiler { nvrtc, hiprtc, spirv, opencl_driver, nvjitlink, command, nvcc, hipcc };

constexpr bool is_compiler_driver(Compiler compiler) { return compiler >= Compiler::nvcc; }

struct Setup {
  std::string revision;
  Compiler compiler{};
  int version = 0;  ///< 1000 * major + 10 * minor.
  /// The compiler's library or program. For an OpenCL driver, the device's build name.
  std::string library;
  /// Libraries that it opens by name, and that must be the ones beside it. For an OpenCL driver,
  /// the loader that finds it, if that is not the system's.
  std::vector<std::string> companions;
  std::string linker;  ///< nvJitLink, if there is one.
  /// Together they are the `toolchain` root: the first that has a file provides it.
  std::vector<std::string> include_dirs;
  std::string scratch_dir;
  bool is_verbatim = false;  ///< It serves another program's calls, and no templates.
};

enum class Task {
  describe,     ///< Lists the architectures.
  verbatim,     ///< The job's name, source, headers, options and kernels, with nothing added.
  add_input,    ///< A verbatim link that stops after adding its inputs.
  compile,      ///< A template: the same, with kjit's prelude and a description of each kernel.
  link,         ///< From `headers`, whose names end in their format.
  to_spir,      ///< From the SPIR-V in `source`, for drivers that take only SPIR.
  build_spir,   ///< A device binary, from the SPIR in `source`.
  build_spirv,  ///< A device binary, from the SPIR-V in `source`.
};

struct Job {
  Task task = Task::compile;
  Language language{};
  std::string target;
  std::string name;
  std::string source;
  NamedTexts headers;
  UserRoots roots;
  std::vector<std::string> options;
  NamedTexts defines;  ///< In the kernel's language.
  /// Headers that declare the dtypes in the defines, and in the kernels' arguments.
  std::vector<std::string> define_headers;
  std::vector<std::string> argument_headers;
  /// Name expressions. None means every kernel that the source defines.
  std::vector<std::string> kernels;
  bool standard_headers = true;
  bool debug = false;
  bool is_batch = false;  ///< The kernels are separate requests.
  /// Where line information should say that the user's files are. Empty for the mount.
  std::string sources_dir;
  PchFolder pch_folder;
  int release = 0;  ///< The host's `KJIT_VERSION`. Releases may share their workers' revision.
  /// For a command, whose `options` are its path and its arguments, and whose `name` is its input:
  /// its variables, and the files that it should write.
  std::vector<std::string> environment;
  std::vector<std::string> outputs;

  // These two are never sent. A worker sets them to try a source again without its host code.
  bool hides_host_headers = false;
  std::map<Digest, std::string> device_code;  ///< In place of the texts that have these hashes.
};

enum class Verdict {
  built,
  rejected,  ///< The source is wrong.
  unusable,  ///< The compiler is.
  unsuited,  ///< A verbatim job does something that can't be cached, which `cause` names.
};

struct Code {
  std::string bytes;
  BinaryMetadata metadata;
};

struct Reply {
  Verdict verdict = Verdict::built;
  std::string cause;  ///< Of a rejection, where kjit knows it better than the compiler does.
  std::string log;
  bool failed_on_host_code = false;
  bool log_varies = false;  ///< A batch's requests would not each have this log alone.
  std::string code;
  BinaryMetadata metadata;  ///< Its kernels follow the job's.
  bool has_calls = false;
  /// In place of `code`, from a compiler that can give each kernel of a batch code of its own.
  std::vector<Code> separate;
  std::vector<Dependency> dependencies;
  bool lists_dependencies = false;  ///< A rejection may come without them.
  std::vector<HeaderText> headers;  ///< Those of the user's roots.
  std::vector<std::string> architectures;
  Compilation verbatim;  ///< In place of the log, the code and its metadata, for that task.
  std::vector<std::string> programs;  ///< Those that a command started.
  std::string hidden_code;            ///< A command's PTX, which its output may hold compressed.
};

inline Reply rejection(std::string log) {
  return {.verdict = Verdict::rejected, .log = std::move(log)};
}

/// What kernels know `Job::release` as.
inline constexpr std::string_view release_macro = "KJIT_VERSION";

/// The option by which a template asks for nvcc or hipcc.
inline constexpr std::string_view compiler_option = "--compiler=";

/// Where compilers see their files. No real path reaches them, so none reaches a binary.
inline constexpr std::string_view mount = "/@kjit/";

/// A root's folder under the mount.
inline std::string mounted_name(Root root) {
  std::string name = name_of(root);
  std::erase(name, ' ');
  return name;
}

void fields(auto& io, Is<Setup> auto& s) {
  io(s.revision, s.compiler, s.version, s.library, s.companions, s.linker, s.include_dirs,
     s.scratch_dir, s.is_verbatim);
}
void fields(auto& io, Is<Job> auto& j) {
  io(j.task, j.language, j.target, j.name, j.source, j.headers, j.roots, j.options, j.defines,
     j.define_headers, j.argument_headers, j.kernels, j.standard_headers, j.debug, j.is_batch,
     j.sources_dir, j.pch_folder, j.release, j.environment, j.outputs);
}
void fields(auto& io, Is<Code> auto& c) { io(c.bytes, c.metadata); }
void fields(auto& io, Is<Reply> auto& r) {
  io(r.verdict, r.cause, r.log, r.failed_on_host_code, r.log_varies, r.code, r.metadata,
     r.has_calls, r.separate, r.dependencies, r.lists_dependencies, r.headers, r.architectures,
     r.verbatim, r.programs, r.hidden_code);
}

/// A hash of all that is in the workers, their embedded headers included. The build computes it.
extern const char* const revision;

}  // namespace kjit::frontends
