#include "frontends/compilers/nvjitlink.h"

#include "base/text.h"
#include "frontends/compilers/calls.h"
#include "vendor/nvrtc.h"

namespace kjit::frontends {
namespace {

using vendor::NvJitLink;

NvJitLink::Input kind_of(Format format) {
  if (format == Format::cubin) return NvJitLink::cubin_input;
  return format == Format::lto_ir ? NvJitLink::lto_ir_input : NvJitLink::ptx_input;
}

}  // namespace

Compilation link(const std::string& library, std::span<const LinkInput> inputs,
                 const std::vector<std::string>& options) {
  const NvJitLink api{os::SharedLibrary(library)};
  void* linker = nullptr;
  int status =
      api.create(&linker, static_cast<unsigned>(options.size()), c_strings(options).data());
  const auto destroy = [&](void* handle) { api.destroy(&handle); };
  const std::unique_ptr<void, decltype(destroy)> owner(linker, destroy);
  for (const auto& [format, name, bytes] : inputs) {
    if (status != 0) break;
    const std::size_t size = bytes.size() + (format == Format::ptx ? 1 : 0);
    status = api.add(linker, kind_of(format), bytes.c_str(), size, name.c_str());
  }
  if (status == 0) status = api.complete(linker);

  Compilation result{.status = status,
                     .log = owner ? fetch(linker, api.log_size, api.log).c_str() : ""};
  if (status == 0) {
    add_output(result, Format::cubin, fetch(linker, api.cubin_size, api.cubin));
  } else {
    result.status_text = concat("nvJitLink failed with error ", status);
  }
  return result;
}

Compilation link_verbatim(const os::SharedLibrary& library, const Invocation& call,
                          bool completes) {
  const NvJitLink api(library);
  void* linker = nullptr;
  int status = api.create(&linker, static_cast<unsigned>(call.options.size()),
                          c_strings(call.options).data());
  const auto destroy = [&](void* handle) { api.destroy(&handle); };
  const std::unique_ptr<void, decltype(destroy)> owner(linker, destroy);
  for (const auto& [label, bytes] : call.headers) {
    const std::size_t space = label.find(' ');
    const int type = to_number<int>(label.substr(0, space)).value_or(0);
    if (status == 0) status = api.add(linker, type, bytes.c_str(), bytes.size(), &label[space + 1]);
  }
  if (status == 0 && completes) status = api.complete(linker);

  Compilation result{.status = status};
  if (owner && completes) {
    add_answers(result, library, linker, outputs::of_nvjitlink,
                [](const std::string& function) { return "nvJitLink" + function; });
  }
  return result;
}

}  // namespace kjit::frontends
