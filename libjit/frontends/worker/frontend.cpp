#include "frontends/worker/frontend.h"

#include <algorithm>

#include "base/text.h"

namespace kjit::frontends {

void select_kernels(BinaryMetadata& metadata, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::vector<KernelInfo> selected;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(metadata.kernels, [&](const KernelInfo& kernel) {
      return kernel.name == name || kernel.lowered_name == name;
    });
    if (found == metadata.kernels.end()) {
      throw InvalidArgument(concat(
          "no kernel is named ", in_quotes(name),
          "; valid: ", join(metadata.kernels, ", ", [](const KernelInfo& k) { return k.name; })));
    }
    selected.push_back(*found);
  }
  metadata.kernels = std::move(selected);
}

}  // namespace kjit::frontends
