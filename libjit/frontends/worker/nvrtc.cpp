#include "vendor/nvrtc.h"

#include <unistd.h>

#include "base/text.h"
#include "core/architecture.h"
#include "frontends/selection.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/nvjitlink.h"
#include "frontends/worker/nvrtc_log.h"
#include "frontends/worker/precompiled.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"

namespace kjit::frontends {
namespace {

constexpr int first_with_no_cache_option = 12090;

/// NVRTC opens its builtins by name, and a wheel's copy is on no search path.
os::SharedLibrary open_nvrtc(const Setup& setup) {
  for (const std::string& companion : setup.companions) os::SharedLibrary{companion};
  return os::SharedLibrary(setup.library);
}

class Program {
 public:
  Program(const vendor::Nvrtc& api, const std::string& unit) : api_(api) {
    check(api.create(&handle_, unit.c_str(), "kjit-unit.cu", 0, nullptr, nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { api_.destroy(&handle_); }

  void* get() const { return handle_; }
  void add_name(const std::string& expression) const {
    check(api_.add_name(handle_, expression.c_str()));
  }
  std::string_view lowered(const std::string& expression) const {
    const char* name = nullptr;
    check(api_.lowered_name(handle_, expression.c_str(), &name));
    return name;
  }

 private:
  void check(int status) const {
    if (status != 0) throw InvalidArgument(api_.error_string(status));
  }

  const vendor::Nvrtc& api_;
  void* handle_ = nullptr;
};

class NvrtcFrontend final : public Frontend {
 public:
  explicit NvrtcFrontend(const Setup& setup)
      : setup_(setup), api_(open_nvrtc(setup)), precompiled_(setup.scratch_dir) {
    int major = 0;
    int minor = 0;
    api_.version(&major, &minor);
    version_ = 1000 * major + 10 * minor;
    // It looks for some files in the current folder, which must not be the user's.
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return describe();
    Snapshot snapshot(setup_, job.roots);
    Reply reply = job.language == Language::ptx
                      ? link_cubin(setup_, job)
                      : compile_cuda(
                            job, [&](const Job& pass) { return compile(pass, snapshot); },
                            common_diagnostics);
    reply.interface.min_driver = min_cuda_driver(version_, reply.interface.format == Format::ptx);
    return reply;
  }

 private:
  Reply describe() const {
    int count = 0;
    api_.architecture_count(&count);
    std::vector<int> numbers(static_cast<std::size_t>(count));
    api_.architectures(numbers.data());
    Reply reply;
    for (const int number : numbers) reply.architectures.push_back(CudaArchitecture{number}.str());
    return reply;
  }

  std::vector<std::string> options_for(const Job& job, const FileView& files) const {
    std::vector<std::string> options = files.include_options();
    options.insert(options.end(), {"--gpu-architecture=" + job.target, "-default-device"});
    // Otherwise it opens the CUDA driver, to look in the driver's cache.
    if (version_ >= first_with_no_cache_option) options.emplace_back("--no-cache");
    if (job.debug) options.emplace_back("-lineinfo");
    for (std::string& option : compiler_options(job)) {
      if (option != "-default-device") options.push_back(std::move(option));
    }
    return options;
  }

  /// One run of the compiler.
  struct Attempt {
    Reply reply;
    bool has_read_source = false;
    bool has_made_pch = false;
  };

  /// The reply is the one that a compile without a precompiled header gives, its log included.
  Reply compile(const Job& job, Snapshot& snapshot) {
    const Digest source = api_.pch_status != nullptr ? digest_of_source(job, snapshot) : Digest{};
    const std::string pch = precompiled_.option_for(source, snapshot);
    Attempt first = attempt(job, snapshot, pch);
    Reply& reply = first.reply;
    if (pch.empty()) {
      if (api_.pch_status != nullptr && reply.verdict == Verdict::built) {
        precompiled_.note_compile(source, snapshot);
      }
    } else if (first.has_made_pch && reply.verdict == Verdict::built) {
      precompiled_.note_created(snapshot);
      if (!reply.log.empty()) separate_warnings(job, snapshot, source, reply.log);
    } else if (pch.starts_with("--use") && !first.has_read_source) {
      const std::string& earlier = precompiled_.warnings();
      if (!earlier.empty()) reply.log = earlier + without_remark(reply.log);
    } else if (reply.verdict != Verdict::built || contains(reply.log, "precompiled header") ||
               contains(reply.log, "PCH")) {
      // It may have failed to make or use the header, as on a full disk.
      Reply plain = attempt(job, snapshot, "").reply;
      if (plain.log != reply.log) precompiled_.give_up();
      return plain;
    }
    return std::move(reply);
  }

  /// Finds the part of a log that is about the source: the part that using the header leaves out.
  void separate_warnings(const Job& job, Snapshot& snapshot, Digest source, std::string_view log) {
    const std::string rest =
        attempt(job, snapshot, precompiled_.option_for(source, snapshot)).reply.log;
    if (rest == log) return;
    const std::string ending = without_remark(rest);
    if (!log.ends_with(ending)) return precompiled_.give_up();
    precompiled_.warnings() = log.substr(0, log.size() - ending.size());
  }

  FileView view_for(const Job& job, Snapshot& snapshot) const {
    return {setup_, job, snapshot, {"standard", "nvrtc", "cluda"}};
  }

  /// Of all that goes into a precompiled header, but for the files.
  Digest digest_of_source(const Job& job, Snapshot& snapshot) const {
    FileView files = view_for(job, snapshot);
    return Hasher("precompiled header")
        .add("head", unit_head(job, files))
        .add("name", job.name)
        .add("source", job.source)
        .add("headers", encode(job.headers))
        .add("options", encode(options_for(job, files)))
        .add("sources", job.sources_dir)
        .finish();
  }

  Attempt attempt(const Job& job, Snapshot& snapshot, const std::string& pch) const {
    FileView files = view_for(job, snapshot);
    std::vector<std::string> options = options_for(job, files);
    // Warning 639 says that its heap is too small for the header, which `made_pch` mends.
    if (!pch.empty())
      options.insert(options.end(), {pch, "--pch-messages=false", "--diag-suppress=639"});
    // Its lines have the same numbers either way, since a log may name them.
    const Program program(
        api_,
        concat(unit_head(job, files), pch.empty() ? "\n" : "#pragma nv_hdrstop\n", unit_tail(job)));
    for (const std::string& kernel : job.kernels) {
      program.add_name(kernel);
      program.add_name(signature_expression(kernel));
    }
    const int status =
        api_.compile(program.get(), static_cast<int>(options.size()), c_strings(options).data());
    const std::string log = fetch(program.get(), api_.log_size, api_.log).c_str();
    Reply reply = status == 0 ? collect(job, program)
                              : rejection(log.empty() ? api_.error_string(status) : log);
    if (reply.verdict == Verdict::built) reply.log = log;
    files.complete(reply);
    return {std::move(reply), files.has_read_source(),
            pch.starts_with("--create") && made_pch(program)};
  }

  bool made_pch(const Program& program) const {
    const int status = api_.pch_status(program.get());
    std::size_t needed = 0;
    if (status == vendor::Nvrtc::pch_heap_exhausted &&
        api_.pch_heap_needed(program.get(), &needed) == 0) {
      api_.set_pch_heap(needed);
    }
    return status == 0;
  }

  Reply collect(const Job& job, const Program& program) const {
    Reply reply;
    formats::Contents contents{.interface = {.format = Format::lto_ir}};
    reply.code = fetch(program.get(), api_.lto_ir_size, api_.lto_ir);
    if (reply.code.empty() && job.target.starts_with("sm_")) {
      reply.code = fetch(program.get(), api_.cubin_size, api_.cubin);
      if (reply.code.empty()) return rejection("with these options NVRTC makes no cubin");
      contents = formats::read_cubin(reply.code);
    } else if (reply.code.empty()) {
      reply.code = fetch(program.get(), api_.ptx_size, api_.ptx).c_str();
      contents = formats::read_ptx(reply.code);
    }

    if (contents.interface.has_state) {
      const std::string ptx = fetch(program.get(), api_.ptx_size, api_.ptx);
      if (!ptx.empty()) formats::drop_unused_state(contents.interface, ptx);
    }
    reply.has_calls = contents.has_calls;
    reply.interface = contents.interface;
    if (!job.kernels.empty()) reply.interface.kernels.clear();
    for (const std::string& kernel : job.kernels) {
      reply.interface.kernels.push_back(
          describe_kernel(contents, kernel, program.lowered(kernel),
                          program.lowered(signature_expression(kernel))));
    }
    return reply;
  }

  const Setup& setup_;
  vendor::Nvrtc api_;
  int version_ = 0;
  PrecompiledHeaders precompiled_;
};

}  // namespace

std::unique_ptr<Frontend> make_nvrtc(const Setup& setup) {
  return std::make_unique<NvrtcFrontend>(setup);
}

}  // namespace kjit::frontends
