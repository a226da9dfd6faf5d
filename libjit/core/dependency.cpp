#include "core/dependency.h"

#include "base/text.h"

namespace kjit {

std::string resolve_dots(std::string_view path) {
  std::vector<std::string_view> steps;
  for (const std::string_view step : split(path, '/')) {
    if (step == ".." && !steps.empty() && steps.back() != "..") {
      steps.pop_back();
    } else if (!step.empty() && step != ".") {
      steps.push_back(step);
    }
  }
  return join(steps, "/");
}

const HeaderText* UserRoots::find_frozen(Root root, std::string_view path) const {
  const auto dir = root >= Root::source ? folder(root) : std::nullopt;
  const std::string name = dir ? resolve_dots(concat(*dir, path)) : std::string(path);
  for (const HeaderText& header : frozen.value()) {
    if (header.root == (dir ? Root::source : root) && header.path == name) return &header;
  }
  return nullptr;
}

}  // namespace kjit
