#include "frontends/worker/frontend.h"

#include <algorithm>

#include "base/text.h"

namespace kjit::frontends {

void select_kernels(Interface& interface, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::vector<KernelInfo> selected;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(interface.kernels, [&](const KernelInfo& kernel) {
      return kernel.name == name || kernel.lowered_name == name;
    });
    if (found == interface.kernels.end()) {
      throw InvalidArgument(concat(
          "no kernel is named ", in_quotes(name),
          "; valid: ", join(interface.kernels, ", ", [](const KernelInfo& k) { return k.name; })));
    }
    selected.push_back(*found);
  }
  interface.kernels = std::move(selected);
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace kjit::frontends
