#include "frontends/worker/attempts.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/worker/nvcc_view.h"

namespace kjit::frontends {
namespace {

/// An expression for one of `kernels`, with a cast where overloads share its name.
std::string expression_for(const KernelInfo& kernel, const std::vector<KernelInfo>& kernels) {
  if (std::ranges::count(kernels, kernel.name, &KernelInfo::name) == 1) return kernel.name;
  const std::string declaration = demangle(kernel.lowered_name);
  const std::size_t name_end = declaration.find(kernel.name + '(');
  if (name_end == std::string::npos) return kernel.name;
  return concat("static_cast<__kjit::__as_kernel<void",
                declaration.substr(name_end + kernel.name.size()), ">::__type>(", kernel.name, ')');
}

/// Instantiating a template can also silence a warning, such as that a function is unused.
bool asks_for_warnings(const Job& job) {
  return std::ranges::any_of(job.options, [](const std::string& option) {
    return option.starts_with("-W") && !option.starts_with("-Wno-");
  });
}

/// Gives the kernels that a reply found their parameter types.
Reply with_signatures(Job job, Reply found, const CompileOnce& compile) {
  const std::vector<KernelInfo>& kernels = found.metadata.kernels;
  for (const KernelInfo& kernel : kernels) job.kernels.push_back(expression_for(kernel, kernels));
  Reply named = compile(job);
  // Some kernels can't be named from the end of the file. Their sizes are still checked.
  if (named.verdict != Verdict::built) return found;
  for (std::size_t i = 0; i < kernels.size(); ++i) named.metadata.kernels[i].name = kernels[i].name;
  return named;
}

}  // namespace

Reply compile_cuda(const Setup& setup, Job job, Snapshot& snapshot, const CompileOnce& compile,
                   std::string (*common_part)(std::string_view log)) {
  const CompileOnce attempt = [&](const Job& pass) {
    try {
      return compile(pass);
    } catch (const InvalidArgument& error) {
      return rejection(error.what());
    }
  };
  const CompileOnce without_kernels = [&](Job pass) {
    pass.kernels.clear();
    return attempt(pass);
  };

  Reply reply = attempt(job);
  if (reply.verdict == Verdict::rejected && job.standard_headers) {
    if (!job.is_batch) {
      reply = retry_as_nvcc(setup, job, snapshot, std::move(reply), attempt);
    } else if (Reply bare = without_kernels(job); bare.verdict == Verdict::rejected) {
      // Every request would have failed alone, and have been tried again in this way.
      bare = retry_as_nvcc(setup, job, snapshot, std::move(bare), without_kernels);
      if (bare.verdict == Verdict::built) reply = attempt(job);
    } else if (common_part != nullptr && contains(common_part(reply.log), "): error: ")) {
      // NVRTC reads a template's body only if it is instantiated.
      reply = retry_as_nvcc(setup, job, snapshot, rejection(common_part(reply.log)), attempt);
    }
    reply.log_varies = job.is_batch && reply.verdict != Verdict::built;
  }
  if (reply.verdict != Verdict::built) {
    snapshot.complete(reply);  // The failure depends on what every run saw.
    return reply;
  }

  if (job.is_batch && (!reply.log.empty() || asks_for_warnings(job))) {
    reply.log_varies =
        reply.log != (common_part != nullptr ? common_part(reply.log) : without_kernels(job).log);
  }
  if (!job.kernels.empty() || reply.metadata.kernels.empty()) return reply;
  return with_signatures(std::move(job), std::move(reply), attempt);
}

}  // namespace kjit::frontends
