#include "frontends/worker/nvjitlink.h"

#include <algorithm>

#include "base/text.h"
#include "formats/inspect.h"
#include "frontends/worker/frontend.h"
#include "vendor/nvrtc.h"

namespace kjit::frontends {
namespace {

using vendor::NvJitLink;

NvJitLink::Input kind_of(std::string_view name) {
  if (name.ends_with(name_of(Format::cubin))) return NvJitLink::cubin_input;
  return name.ends_with(name_of(Format::lto_ir)) ? NvJitLink::lto_ir_input : NvJitLink::ptx_input;
}

/// A link's source is the list of its inputs' kernels, whose parameter types the cubin lacks.
void restore_types(Interface& interface, const Job& job) {
  for (const KernelInfo& known : decode<std::vector<KernelInfo>>(job.source)) {
    const auto linked =
        std::ranges::find(interface.kernels, known.lowered_name, &KernelInfo::lowered_name);
    if (linked == interface.kernels.end()) continue;
    linked->name = known.name;
    linked->parameters = known.parameters;
  }
}

}  // namespace

Reply link_cubin(const Setup& setup, const Job& job) {
  if (setup.linker.empty()) {
    throw Error("PTX and linking need nvJitLink beside it; run `pip install nvidia-nvjitlink`");
  }
  const NvJitLink api{os::SharedLibrary(setup.linker)};
  const bool is_link = job.task == Task::link;
  const NamedTexts inputs = is_link ? job.headers : NamedTexts{{job.name, job.source}};

  std::vector<std::string> options = job.options;
  options.insert(options.end(), {"-arch=" + job.target, "-no-cache"});
  if (job.debug) options.emplace_back("-lineinfo");
  const auto is_lto = [](const auto& input) {
    return kind_of(input.first) == NvJitLink::lto_ir_input;
  };
  if (is_link && std::ranges::any_of(inputs, is_lto)) options.emplace_back("-lto");

  void* linker = nullptr;
  int status =
      api.create(&linker, static_cast<unsigned>(options.size()), c_strings(options).data());
  const auto destroy = [&](void* handle) { api.destroy(&handle); };
  const std::unique_ptr<void, decltype(destroy)> owner(linker, destroy);
  for (const auto& [name, bytes] : inputs) {
    if (status != 0) break;
    const NvJitLink::Input kind = is_link ? kind_of(name) : NvJitLink::ptx_input;
    const std::size_t size = bytes.size() + (kind == NvJitLink::ptx_input ? 1 : 0);
    status = api.add(linker, kind, bytes.c_str(), size, name.c_str());
  }
  if (status == 0) status = api.complete(linker);

  const std::string log = owner ? fetch(linker, api.log_size, api.log).c_str() : "";
  Reply reply{.log = log, .code = status == 0 ? fetch(linker, api.cubin_size, api.cubin) : ""};
  if (reply.code.empty()) return rejection(concat(log, "\nnvJitLink failed with error ", status));
  reply.interface = formats::read_cubin(reply.code).interface;
  if (is_link) restore_types(reply.interface, job);
  select_kernels(reply.interface, job.kernels);
  return reply;
}

}  // namespace kjit::frontends
