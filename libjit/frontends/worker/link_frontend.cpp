#include "frontends/worker/link_frontend.h"

#include <algorithm>

#include "base/text.h"
#include "formats/inspect.h"
#include "frontends/compilers/nvjitlink.h"
#include "frontends/worker/frontend.h"

namespace kjit::frontends {
namespace {

Format format_of(std::string_view name) {
  if (name.ends_with(name_of(Format::cubin))) return Format::cubin;
  return name.ends_with(name_of(Format::lto_ir)) ? Format::lto_ir : Format::ptx;
}

/// A link's source is the list of its inputs' kernels, whose parameter types the cubin lacks.
void restore_types(BinaryMetadata& metadata, const Job& job) {
  for (const KernelInfo& known : decode<std::vector<KernelInfo>>(job.source)) {
    const auto linked =
        std::ranges::find(metadata.kernels, known.lowered_name, &KernelInfo::lowered_name);
    if (linked == metadata.kernels.end()) continue;
    linked->name = known.name;
    linked->parameters = known.parameters;
  }
}

}  // namespace

Reply link_cubin(const Setup& setup, const Job& job) {
  if (setup.linker.empty()) {
    throw Error("PTX and linking need nvJitLink beside it; run `pip install nvidia-nvjitlink`");
  }
  const bool is_link = job.task == Task::link;
  std::vector<LinkInput> inputs;
  if (is_link) {
    for (const auto& [name, bytes] : job.headers) inputs.push_back({format_of(name), name, bytes});
  } else {
    inputs.push_back({Format::ptx, job.name, job.source});
  }
  std::vector<std::string> options = job.options;
  options.insert(options.end(), {"-arch=" + job.target, "-no-cache"});
  if (job.debug) options.emplace_back("-lineinfo");
  if (std::ranges::count(inputs, Format::lto_ir, &LinkInput::format) != 0) {
    options.emplace_back("-lto");
  }

  Compilation made = link(setup.linker, inputs, options);
  Reply reply{.log = made.log, .code = made.take(name_of(Format::cubin))};
  if (reply.code.empty()) return rejection(concat(made.log, '\n', made.status_text));
  reply.metadata = formats::read_cubin(reply.code).metadata;
  if (is_link) restore_types(reply.metadata, job);
  select_kernels(reply.metadata, job.kernels);
  return reply;
}

}  // namespace kjit::frontends
