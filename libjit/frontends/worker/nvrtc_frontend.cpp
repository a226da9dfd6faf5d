#include <unistd.h>

#include "base/text.h"
#include "frontends/compilers/nvrtc.h"
#include "frontends/selection.h"
#include "frontends/worker/attempts.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/leading_includes.h"
#include "frontends/worker/link_frontend.h"
#include "frontends/worker/nvrtc_log.h"
#include "frontends/worker/precompiled.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"

namespace kjit::frontends {
namespace {

constexpr const char* unit_name = "kjit-unit.cu";
constexpr int first_with_no_cache_option = 12090;

/// Chooses the output that the target asks for. The lowered names are those of each kernel and its
/// signature.
Reply describe(const Job& job, Compilation made) {
  Reply reply{.log = std::move(made.log), .code = made.take(name_of(Format::lto_ir))};
  const std::string ptx = made.take(name_of(Format::ptx));
  formats::Contents contents{.metadata = {.format = Format::lto_ir}};
  if (reply.code.empty() && job.target.starts_with("sm_")) {
    reply.code = made.take(name_of(Format::cubin));
    if (reply.code.empty()) return rejection("with these options NVRTC makes no cubin");
    contents = formats::read_cubin(reply.code);
  } else if (reply.code.empty()) {
    reply.code = ptx;
    contents = formats::read_ptx(ptx);
  }

  if (contents.metadata.has_state && !ptx.empty()) {
    formats::drop_unused_state(contents.metadata, ptx);
  }
  reply.has_calls = contents.has_calls;
  reply.metadata = contents.metadata;
  if (!job.kernels.empty()) reply.metadata.kernels.clear();
  for (std::size_t i = 0; i < job.kernels.size(); ++i) {
    reply.metadata.kernels.push_back(describe_kernel(
        contents, job.kernels[i], made.lowered_names.at(2 * i), made.lowered_names.at(2 * i + 1)));
  }
  return reply;
}

class NvrtcFrontend final : public Frontend {
 public:
  explicit NvrtcFrontend(const Setup& setup)
      : setup_(setup), nvrtc_(setup), precompiled_(setup.scratch_dir) {
    // It looks for some files in the current folder, which must not be the user's.
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return {.architectures = nvrtc_.architectures()};
    Snapshot snapshot(setup_, job.roots);
    Reply reply =
        job.language == Language::ptx
            ? link_cubin(setup_, job)
            : compile_cuda(
                  setup_, job, snapshot, [&](const Job& pass) { return compile(pass, snapshot); },
                  common_diagnostics);
    reply.metadata.min_driver =
        min_cuda_driver(nvrtc_.version(), reply.metadata.format == Format::ptx);
    return reply;
  }

 private:
  std::vector<std::string> options_for(const Job& job, const FileView& files) const {
    std::vector<std::string> options = files.include_options();
    options.insert(options.end(), {"--gpu-architecture=" + job.target, "-default-device"});
    // Otherwise it opens the CUDA driver, to look in the driver's cache.
    if (nvrtc_.version() >= first_with_no_cache_option) options.emplace_back("--no-cache");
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
  ///
  /// A header of the whole source, with its defines, serves other template arguments. One of only
  /// its leading includes serves other defines and other sources too.
  Reply compile(const Job& job, Snapshot& snapshot) {
    if (!nvrtc_.has_precompiled_headers()) return attempt(job, snapshot, "").reply;
    precompiled_.use_store(
        {nvrtc_.has_first_heap() ? job.pch_folder : PchFolder{}, nvrtc_.address()});
    const Digest whole = digest_of_source(job, snapshot);
    if (const std::string pch = precompiled_.option_for(whole, snapshot); !pch.empty()) {
      return compile_whole(job, snapshot, whole, pch);
    }
    const auto includes = split_leading_includes(job);
    std::optional<Reply> reply = includes ? compile_after(*includes, job, snapshot) : std::nullopt;
    bool includes_serve = reply.has_value();
    if (!reply) reply = attempt(job, snapshot, "").reply;
    if (reply->verdict != Verdict::built) return std::move(*reply);
    if (includes && !includes_serve) {
      includes_serve =
          precompiled_.note_compile(digest_of_includes(job, snapshot, *includes), snapshot);
    }
    if (!includes_serve || contains(includes->rest, "include"))
      precompiled_.note_compile(whole, snapshot);
    return std::move(*reply);
  }

  Reply compile_whole(const Job& job, Snapshot& snapshot, Digest source, const std::string& pch) {
    Attempt first = attempt(job, snapshot, pch);
    Reply& reply = first.reply;
    const bool is_making = pch.starts_with("--create");
    if (first.has_made_pch && reply.verdict == Verdict::built) {
      precompiled_.note_created(snapshot);
      if (!reply.log.empty()) separate_warnings(job, snapshot, source, reply.log);
    } else if (!is_making && !first.has_read_source) {
      const std::string& earlier = precompiled_.warnings();
      if (!earlier.empty()) reply.log = earlier + without_remark(reply.log);
    } else if (reply.verdict != Verdict::built || contains(reply.log, "precompiled header") ||
               contains(reply.log, "PCH")) {
      // It may have failed to make or use the header, as on a full disk.
      Reply plain = attempt(job, snapshot, "").reply;
      if (plain.log != reply.log) precompiled_.give_up();
      return plain;
    }
    if (is_making) precompiled_.share();
    return std::move(reply);
  }

  /// Nothing if the job must be compiled in full.
  std::optional<Reply> compile_after(const LeadingIncludes& includes, const Job& job,
                                     Snapshot& snapshot) {
    const Digest digest = digest_of_includes(job, snapshot, includes);
    std::string pch = precompiled_.option_for(digest, snapshot);
    if (pch.starts_with("--create")) {
      pch = precompile(includes, job, pch) ? precompiled_.option_for(digest, snapshot) : "";
    }
    if (!pch.starts_with("--use")) return std::nullopt;
    Job rest = job;
    rest.source = includes.rest;
    Attempt quick = [&] {
      FileView files = view_for(rest, snapshot);
      const std::string tail = unit_after_includes(job, files.source_path()) + unit_tail(job);
      return run_nvrtc(rest, files, unit_includes(job, includes.lines), tail, pch);
    }();
    if (quick.has_read_source) precompiled_.give_up();
    // The unit's lines have other numbers here.
    const bool is_good = !quick.has_read_source && quick.reply.verdict == Verdict::built &&
                         !contains(quick.reply.log, unit_name);
    return is_good ? std::optional(std::move(quick.reply)) : std::nullopt;
  }

  /// It has a snapshot of its own, since the header depends on none of the job's other files.
  bool precompile(const LeadingIncludes& includes, Job job, const std::string& pch) {
    job.kernels.clear();
    Snapshot snapshot(setup_, job.roots);
    bool is_fit = false;
    bool is_made = false;
    {
      FileView files = view_for(job, snapshot);
      const Attempt made =
          run_nvrtc(job, files, unit_includes(job, includes.lines), FileView::end_marker(), pch);
      is_made = made.has_made_pch;
      is_fit = made.reply.verdict == Verdict::built && made.reply.log.empty() &&
               std::ranges::none_of(
                   job.defines, [&](const auto& define) { return files.has_shown(define.first); });
    }
    if (!is_fit) return precompiled_.give_up(), false;
    if (is_made) precompiled_.note_created(snapshot);
    precompiled_.share();
    return is_made;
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
        .add("head", unit_head(job, files.source_path()))
        .add("name", job.name)
        .add("source", job.source)
        .add("headers", encode(job.headers))
        .add("device code", join(job.device_code, "", [](const auto& file) { return file.second; }))
        .add("options", encode(options_for(job, files)))
        .add("sources", job.sources_dir)
        .finish();
  }

  Digest digest_of_includes(const Job& job, Snapshot& snapshot,
                            const LeadingIncludes& includes) const {
    return Hasher("precompiled includes")
        .add("text", unit_includes(job, includes.lines))
        .add("headers", encode(job.headers))
        .add("options", encode(options_for(job, view_for(job, snapshot))))
        .finish();
  }

  Attempt attempt(const Job& job, Snapshot& snapshot, const std::string& pch) {
    FileView files = view_for(job, snapshot);
    return run_nvrtc(job, files, unit_head(job, files.source_path()), unit_tail(job), pch);
  }

  /// `head` is the part that the precompiled header holds.
  Attempt run_nvrtc(const Job& job, FileView& files, const std::string& head,
                    const std::string& tail, const std::string& pch) {
    // Its lines have the same numbers either way, since a log may name them.
    Invocation call{.name = unit_name,
                    .source = concat(head, pch.empty() ? "\n" : "#pragma nv_hdrstop\n", tail),
                    .options = options_for(job, files)};
    if (!pch.empty()) {
      // Warning 639 says that its heap is too small for the header, which the next try mends.
      call.options.insert(call.options.end(), {pch, "--pch-messages=false", "--diag-suppress=639"});
    }
    for (const std::string& kernel : job.kernels) {
      call.name_expressions.push_back(kernel);
      call.name_expressions.push_back(signature_expression(kernel));
    }
    Compilation made = nvrtc_.compile(call);
    Reply reply = made.status == 0 ? describe(job, std::move(made)) : rejection(std::move(made));
    files.complete(reply);
    return {std::move(reply), files.has_read_source(), nvrtc_.made_precompiled_header()};
  }

  const Setup& setup_;
  NvrtcCompiler nvrtc_;
  PrecompiledHeaders precompiled_;
};

}  // namespace

std::unique_ptr<Frontend> make_nvrtc(const Setup& setup) {
  return std::make_unique<NvrtcFrontend>(setup);
}

}  // namespace kjit::frontends
