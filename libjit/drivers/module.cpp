#include <algorithm>

#include "base/text.h"
#include "drivers/module_data.h"

namespace kjit {
namespace {

std::string names_of(const auto& items) {
  return items.empty() ? "none" : join(items, ", ", [](const auto& item) { return item.name; });
}

/// Spaces don't matter, so `k<int,4>` finds `k<int, 4>`.
std::size_t index_of(const auto& items, std::string_view name, std::string_view what) {
  const std::string wanted = replace_all(name, " ", "");
  const auto by_symbol =
      std::ranges::find_if(items, [&](const auto& item) { return item.lowered_name == name; });
  const auto is_named = [&](const auto& item) { return replace_all(item.name, " ", "") == wanted; };
  const auto found = by_symbol != items.end() ? by_symbol : std::ranges::find_if(items, is_named);
  if (found == items.end()) {
    throw InvalidArgument(
        concat("no ", what, " is named ", in_quotes(name), "; valid: ", names_of(items)));
  }
  const auto is_other = [&](const auto& item) {
    return is_named(item) && item.lowered_name != found->lowered_name;
  };
  if (by_symbol == items.end() && std::ranges::any_of(items, is_other)) {
    throw InvalidArgument(concat(in_quotes(name), " is overloaded; use a lowered name, such as ",
                                 found->lowered_name));
  }
  return static_cast<std::size_t>(found - items.begin());
}

Kernel make_kernel(const ModuleData& module, const KernelInfo& info) {
  drivers::Context& context = *Access::data(module.device);
  context.check_process();
  return Access::make<Kernel>(std::make_shared<const DataOf<Kernel>>(
      DataOf<Kernel>{module, info, context, module.impl->function(info),
                     ArgumentChecker(module.binary, info, context)}));
}

}  // namespace

Kernel Module::kernel(std::string_view name) const {
  const std::vector<KernelInfo>& kernels = binary().kernels();
  return make_kernel(*data_, kernels[index_of(kernels, name, "kernel")]);
}

Buffer Module::variable(std::string_view name) const {
  Access::data(data_->device)->check_process();
  const std::size_t index = index_of(binary().variables(), name, "variable");
  const auto [allocation, offset] = data_->impl->variable(index);
  return Access::make<Buffer>(allocation, uint8).slice(offset, binary().variables()[index].size);
}

const Binary& Module::binary() const { return data_->binary; }

Kernel only_kernel_of(const Module& module) {
  const std::vector<KernelInfo>& kernels = module.binary().kernels();
  if (kernels.size() == 1) return make_kernel(*Access::data(module), kernels[0]);
  throw InvalidArgument(concat("the template needs an entry, to say which kernel is meant; valid: ",
                               names_of(kernels)));
}

}  // namespace kjit
